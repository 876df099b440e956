import pytest

GOOD = "define i8 @f(i8 %x) {\n  %y = add i8 1, %x\n  ret i8 %y\n}\n"
SORTED = GOOD.replace("1, %x", "%x, 1")
BAD = "define i8 @f() {\n  ret i8 %nope\n}\n"
MARKER = "; -----\n"
SPLIT = "-split-input-file", "-passes=sort-commutative", "t.ll"
TALK = """
    @function_pass("talk")
    def talk(function):
        last = function.entry.terminator
        report.warning("look out", last, [report.note("it is in here", function)])
        report.remark("seen 12 times", last)
    """


def test_parts_run_alone_and_are_joined(cli, folder):
    (folder / "t.ll").write_text(MARKER.join([GOOD, BAD, GOOD]))
    done = cli(*SPLIT)
    assert (done.status, done.out) == (1, MARKER.join([SORTED, "", SORTED]))
    assert done.err.startswith("t.ll:7:10: error: ")
    assert cli(*SPLIT, "-o", "out.ll").status == 1
    assert not (folder / "out.ll").exists()


def test_in_place_keeps_markers_and_expected_failures(cli, folder):
    bad = BAD.replace("%nope", "%nope ; expected-error {{nope}}")
    text = "  ; ----- \n".join([GOOD, bad, GOOD]).replace("\n", "\r\n").encode()
    (folder / "t.ll").write_bytes(text)
    assert cli(*SPLIT, "-i").status == 1
    assert (folder / "t.ll").read_bytes() == text
    assert cli(*SPLIT, "-i", "-verify-diagnostics") == (0, "", "")
    assert (folder / "t.ll").read_bytes() == text.replace(b"1, %x", b"%x, 1")


def test_other_markers(cli, folder):
    (folder / "t.ll").write_text(f"{GOOD}; ----\n; ------------\n; cut\n{GOOD}")
    done = cli(*SPLIT, "-split-input-file=; cut")
    assert done.out == f"{SORTED}; cut\n{SORTED}"
    assert cli(*SPLIT).err.count("warning: this is nearly the marker") == 1


@pytest.mark.parametrize(
    ("above", "beside", "below"),
    [
        ("; expected-error @+1 {{%nope}}", "", ""),
        ("", "; expected-error {{%nope}}", ""),
        ("", "", "; expected-error@-1{{%nope}}"),
        ("; expected-error @below {{}}\n; expected-error @below {{}}", "", ""),
        ("", "", "; expected-error @above {{%nope}}"),
        ("", "; expected-error-re {{%{{n.p[a-e]{1}}}}}", ""),
    ],
)
def test_ways_to_expect(cli, folder, above, beside, below):
    text = f"define i8 @f() {{\n{above}\n  ret i8 %nope {beside}\n{below}\n}}\n"
    (folder / "t.ll").write_text(GOOD + MARKER + text)
    done = cli(*SPLIT, "-verify-diagnostics")
    # One diagnostic meets one expectation.
    assert done.err.count("was not produced") == done.status == above.count("\n")
    assert "unexpected" not in done.err


@pytest.mark.parametrize(
    ("comment", "message"),
    [
        ("expected-error {{other}}", 'expected error "other" was not produced'),
        ("expected-warning {{nope}}", 'expected warning "nope" was not produced'),
        ("expected-error @+1 {{nope}}", 'expected error "nope" was not produced'),
        ("expected-error {{n.pe}}", 'expected error "n.pe" was not produced'),
        ("expected-error @next {{nope}}", "write an expectation as"),
        ("expected-error-re {{{{(}}}}", "bad regular expression"),
    ],
)
def test_expectations_that_fail(cli, folder, comment, message):
    (folder / "t.ll").write_text(BAD.replace("%nope", f"%nope ; {comment}"))
    done = cli("-verify-diagnostics", "t.ll")
    assert done.status == 1
    assert f"t.ll:2:18: error: {message}" in done.err
    assert "t.ll:2:10: error: unexpected error: " in done.err


def test_warnings_notes_and_remarks(cli, folder, plugin):
    text = (
        '@s = constant [23 x i8] c"; expected-error {{no}}"\n'
        "define void @f() { ; expected-note {{in here}}\n"
        "  ; expected-warning @below {{look}}\n"
        "  ; expected-remark @below {{12 times}}\n"
        "  ret void\n}\n"
    )
    arguments = plugin(TALK), "-passes=talk", "-verify-diagnostics", "-Werror", "t.ll"
    (folder / "t.ll").write_text(text)
    done = cli(*arguments)
    assert (done.status, done.err) == (0, "")
    assert "ret void" in done.out
    (folder / "t.ll").write_text(text.replace("expected-note", ""))
    assert "t.ll:2:1: error: unexpected note: it is in here" in cli(*arguments).err
