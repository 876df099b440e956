import html
import json
import os
import re
import shutil
import subprocess

import pytest

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
NUMBERED = r"""
define i32 @"</script><img src=x>"(i32 %0) {
  %2 = mul i32 %0, %0
  %3 = add i32 1, %0
  br label %4
4:
  ret i32 %3
}
"""
BROWSER_HELP = """
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((element) => element.textContent);
const open = (name) => {
  location.hash = all("nav a").find((a) => a.textContent.startsWith(name)).hash;
  window.dispatchEvent(new HashChangeEvent("hashchange"));
};
"""


def data_of(path):
    return json.loads(re.search(r'application/json">(.*?)</script>', path.read_text())[1])


def passes_of(path):
    functions = data_of(path)["functions"]
    return {each["name"]: [v["pass"] for v in each["versions"]] for each in functions}


def in_browser(path, script):
    """What the body of a JavaScript function returns when it is run on the page."""
    probe = (
        f"<script>{BROWSER_HELP} document.title = JSON.stringify((() => {{{script}}})())</script>"
    )
    path.write_text(path.read_text().replace("</body>", probe + "</body>"))
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        f"--user-data-dir={path.parent / 'profile'}",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [CHROMIUM, *flags, "--dump-dom", path.as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, timeout=180, check=True).stdout
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", page)[1]))


def test_only_passes_that_changed_a_function_are_kept(cli, folder):
    assert cli("-passes=sort-commutative,dce,globaldce", "in.ll", "-report=r.html").status == 0
    assert passes_of(folder / "r.html") == {
        "f": ["", "sort-commutative"],
        "g": [""],
        "h": ["", "sort-commutative", "dce"],
    }
    assert not re.search(r"""(?:src|href)=["']?[^#"']|url\([^#]""", (folder / "r.html").read_text())


def test_new_erased_and_distant_functions(cli, folder, plugin):
    flag = plugin("""
        @module_pass("swap")
        def swap(module):
            pyopt.clone_function(module.get_function("g"), "twin")
            module.get_function("g").erase()
            report.remark("swapped", module.get_function("twin"))

        @function_pass("afar")
        def afar(function):
            if function.name == "h":
                function.module.get_function("f").entry.name = "start"
                function.module.add_variable("v", ir.I8)
        """)
    cli(flag, "-passes=swap,afar,globaldce", "in.ll", "-report=r.html")
    assert passes_of(folder / "r.html") == {
        "(globals and declarations)": ["afar", "globaldce"],
        "f": ["", "afar"],
        "g": ["", "swap"],
        "h": [""],
        "twin": ["swap", "globaldce"],
    }
    (message,) = data_of(folder / "r.html")["functions"][-1]["messages"]
    assert (message["kind"], message["pass"], message["text"][-7:]) == ("passed", "swap", "swapped")


def test_a_failed_run_is_reported_too(cli, folder, plugin):
    flag = plugin("function_pass('break')(lambda function: function.entry.terminator.erase())")
    assert cli(flag, "-passes=break", "in.ll", "-report=r.html").status == 1
    assert passes_of(folder / "r.html")["f"] == ["", "break (failed)"]
    assert "made invalid IR" in data_of(folder / "r.html")["messages"][0]["text"]


def test_each_part_of_a_split_file_is_reported(cli, folder):
    bad = "nonsense ; expected-error {{}}\n"
    flags = "-split-input-file", "-verify-diagnostics", "-report=r.html", "t.ll"
    text = (folder / "in.ll").read_text()
    for parts, names in (([bad], ""), ([text, bad, text], "fghfgh")):
        (folder / "t.ll").write_text("; -----\n".join(parts))
        assert cli(*flags).status == 0
        assert [each["name"] for each in data_of(folder / "r.html")["functions"]] == list(names)


def test_verdicts_are_filed_under_their_functions(cli, folder, plugin):
    pytest.importorskip("z3")
    flag = plugin("pyopt.peephole('wrong', 'add')(lambda inst: inst.operands[0])")
    assert cli(flag, "-passes=sort-commutative,wrong", "-prove", "in.ll", "-report=r.html")[0] == 1
    messages = data_of(folder / "r.html")["functions"][0]["messages"]
    found = [(message["kind"], message["pass"]) for message in messages]
    assert found == [("proved", "sort-commutative"), ("refuted", "wrong")]


@needs_chromium
def test_changes_are_marked_and_a_value_is_followed_through_renumbering(cli, folder):
    (folder / "t.ll").write_text(NUMBERED)
    cli("-passes=dce,sort-commutative", "t.ll", "-report=r.html")
    seen = in_browser(
        folder / "r.html",
        """
        const overview = texts(".figures td");
        open("<");
        const isLit = (element) => getComputedStyle(element).backgroundColor != "rgba(0, 0, 0, 0)";
        const lit = () => all("[data-value]").filter(isLit).map((e) => e.closest("td").textContent);
        const sum = all("[data-value]").find((element) => element.textContent == "%3");
        sum.click();
        const followed = lit();
        sum.click();
        return { overview, followed, cleared: lit(), title: texts("h1"), images: all("img").length,
                 removed: texts("td.removed"), added: texts("td.added") };
        """,
    )
    assert {"dce", "instructions reordered"} <= set(seen["overview"])
    assert (seen["title"], seen["images"]) == (["</script><img src=x>"], 0)
    assert seen["removed"] == ["  %2 = mul i32 %0, %0", "  %2 = add i32 1, %0"]
    assert seen["added"] == ["  %2 = add i32 %0, 1"]
    assert [line.strip() for line in seen["followed"]] == [
        *("%3 = add i32 1, %0", "%2 = add i32 1, %0", "ret i32 %3", "ret i32 %2"),
        *("%2 = add i32 1, %0", "%2 = add i32 %0, 1", "ret i32 %2", "ret i32 %2"),
    ]
    assert seen["cleared"] == []


@needs_chromium
def test_a_large_module_is_drawn_a_part_at_a_time(cli, folder):
    changed = "".join(f"  %a{i} = add i8 1, %x\n" for i in range(3000))
    same = "".join(f"  %b{i} = add i8 %x, 1\n" for i in range(100))
    small = "define i8 @f{}(i8 %x) {{\n  %y = add i8 1, %x\n  ret i8 %y\n}}\n"
    text = f"define void @big(i8 %x) {{\n{same}{changed}  ret void\n}}\n"
    (folder / "t.ll").write_text(text + "".join(map(small.format, range(2000))))
    cli("-passes=sort-commutative", "t.ll", "-report=r.html", "-disable-output")
    seen = in_browser(
        folder / "r.html",
        """
        open("big");
        const elements = all("*").length, buttons = texts("main button");
        while (all("main button").length) all("main button")[0].click();
        const search = document.getElementById("search");
        search.value = "f1999";
        search.dispatchEvent(new Event("input"));
        return { elements, buttons, rows: all(".diff tbody tr").length, found: texts("nav .name") };
        """,
    )
    assert seen["elements"] < 10_000
    assert seen["buttons"][0] == "97 unchanged lines"
    assert (seen["rows"], seen["found"]) == (3103, ["f1999"])


BRANCHES = r"""
define i32 @f(i1 %c) {
entry:
  br i1 true, label %"<img src=x>", label %dead
"<img src=x>":
  br i1 %c, label %"<img src=x>", label %0
dead:
  ret i32 1
0:
  ret i32 0
}
"""


@needs_chromium
@pytest.mark.skipif(shutil.which("dot") is None, reason="Graphviz is not installed")
def test_graphs_are_drawn_beside_the_text(cli, folder):
    (folder / "t.ll").write_text(BRANCHES)
    cli("-passes=simplifycfg", "t.ll", "-report=r.html")
    seen = in_browser(
        folder / "r.html",
        """
        open("f");
        const box = all("figure g").at(-1);
        box.dispatchEvent(new MouseEvent("click", { bubbles: true }));
        const isLit = (element) => getComputedStyle(element).backgroundColor != "rgba(0, 0, 0, 0)";
        return { captions: texts("figcaption"), blocks: texts("figure g text"),
                 edges: all("figure").map((figure) => figure.querySelectorAll(".edge").length),
                 removed: texts("g.old text"), images: all("img").length,
                 lit: all("[data-value]").filter(isLit).map((element) => element.textContent) };
        """,
    )
    loop = '%"<img src=x>"'
    assert (seen["captions"], seen["edges"], seen["images"]) == (["before", "after"], [4, 3], 0)
    assert seen["blocks"] == ["%entry", loop, "%dead", "%0", "%entry", loop, "%0"]
    assert seen["removed"] == ["%entry", "%dead"]
    assert seen["lit"] == ["%0", "%0", "0", "0"]


def test_without_graphviz_there_are_no_graphs(cli, folder, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert cli("-passes=dce", "in.ll", "-report=r.html").status == 0
    assert data_of(folder / "r.html")["graphs"] is None


def test_values_are_followed_through_one_of_llvms_passes(cli, folder):
    (folder / "t.ll").write_text(NUMBERED)
    assert cli("-passes=llvm(dce)", "t.ll", "-report=r.html").status == 0
    (function,) = data_of(folder / "r.html")["functions"]
    before, after = function["versions"]
    assert (after["pass"], after["changes"]) == ("dce", [[1, 2, 1, 1]])
    assert after["lines"] == before["lines"][:1] + before["lines"][2:]
