"""Each file is wholly old or wholly new, whatever happens to the run."""

import os
import signal
import subprocess
import sys
import time
from signal import signal as set_handler  # A fixture replaces `signal.signal` itself.

import pytest
from support import run_pyopt

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")

SORT = "-passes=sort-commutative"


def sorted_text(text):
    return text.replace("1, %x", "%x, 1").replace("2, %x", "%x, 2")


def copies(folder, count):
    text = (folder / "in.ll").read_text()
    (folder / "many").mkdir()
    paths = [folder / "many" / f"{index:02}.ll" for index in range(count)]
    for path in paths:
        path.write_text(text)
    return paths, text


def test_in_place_keeps_comments_mode_and_links(cli, folder):
    path, old = folder / "in.ll", (folder / "in.ll").read_text()
    path.chmod(0o640)
    (folder / "link.ll").symlink_to("in.ll")
    assert cli("-i", SORT, "link.ll") == (0, "", "")
    assert path.read_text() == sorted_text(old)
    assert path.stat().st_mode & 0o777 == 0o640
    assert (folder / "link.ll").is_symlink()
    inode = path.stat().st_ino
    assert cli("-i", SORT, "in.ll").status == 0
    assert path.stat().st_ino == inode


def test_output_is_written_only_on_success(cli, folder):
    (folder / "out.ll").write_text("old")
    (folder / "bad.ll").write_text("define")
    assert cli("bad.ll", "-o", "out.ll").status == 1
    assert cli("in.ll", "-passes=nope", "-o", "out.ll").status == 1
    assert (folder / "out.ll").read_text() == "old"
    assert "cannot write this file" in cli("in.ll", "-o", "missing/").err


def test_a_named_pipe_is_written_directly(cli, folder):
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    assert cli("in.ll", "-o", "pipe").status == 0
    assert os.read(reader, 6) == b"define"
    os.close(reader)


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_bad_file_is_left_and_the_others_go_on(folder, jobs):
    paths, text = copies(folder, 6)
    for index in (1, 4):
        paths[index].write_text("nonsense\n")
    done = run_pyopt("-i", SORT, "-stats", "-j", jobs, "many")
    errors = [line.partition(" error")[0] for line in done.stderr.splitlines() if "error" in line]
    assert (done.returncode, errors) == (1, ["many/01.ll:1:1:", "many/04.ll:1:1:"])
    assert "8  sort-commutative" in done.stderr
    assert done.stderr.endswith("2 of 6 files failed\n")
    expected = ["nonsense\n" if index in (1, 4) else sorted_text(text) for index in range(6)]
    assert [path.read_text() for path in paths] == expected


def test_no_room_leaves_the_old_file(folder):
    import resource

    old = (folder / "in.ll").read_text()
    done = run_pyopt(
        *("-i", SORT, "in.ll"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
        # Python does not notice when its own cache files are cut short.
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert done.returncode == 1
    assert "in.ll: error: cannot write this file" in done.stderr
    assert (os.listdir(), (folder / "in.ll").read_text()) == (["in.ll"], old)


def test_a_folder_that_refuses_new_files(cli, folder, monkeypatch):
    old, real_open = (folder / "in.ll").read_text(), os.open

    # Permissions would not stop root.
    def refuse(path, flags, *rest):
        if flags & os.O_CREAT:
            raise PermissionError(13, "Permission denied")
        return real_open(path, flags, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        done = cli("-i", SORT, "in.ll")
    assert done == (1, "", "in.ll: error: cannot write this file: Permission denied\n")
    assert (folder / "in.ll").read_text() == old


def test_ctrl_c_while_writing(cli, folder, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    old = (folder / "in.ll").read_text()
    monkeypatch.setattr(os, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        cli("-i", SORT, "in.ll")
    assert (os.listdir(), (folder / "in.ll").read_text()) == (["in.ll"], old)


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_stops_every_worker_and_damages_nothing(folder, plugin, jobs, name):
    paths, text = copies(folder, 6)
    flag = plugin("""
        import pathlib, time
        @module_pass("hang")
        def hang(module):
            if module.name.endswith("03.ll"):
                pathlib.Path("hanging").touch()
                time.sleep(300)
        """)
    command = [sys.executable, "-m", "pyopt", flag, f"{SORT},hang", "-i", "-j", jobs, "many"]
    process = subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        # A background job, such as a CI run, inherits an ignored SIGINT.
        preexec_fn=lambda: set_handler(signal.SIGINT, signal.SIG_DFL),
    )
    while not (folder / "hanging").exists() and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(getattr(signal, name))
    # A worker that lived on would hold the pipe open.
    _, messages = process.communicate(timeout=120)
    if name != "SIGKILL":
        assert (process.returncode, messages) == (-getattr(signal, name), "pyopt: interrupted\n")
    assert paths[3].read_text() == text
    assert {path.read_text() for path in paths} == {text, sorted_text(text)}


def test_a_worker_that_dies_is_reported(folder, plugin):
    copies(folder, 2)
    flag = plugin("import os\nmodule_pass('die')(lambda module: os._exit(9))")
    done = run_pyopt(flag, "-passes=die", "-i", "-j2", "many")
    assert done.returncode == 1
    assert "a worker process died" in done.stderr


def test_a_closed_pipe_is_quiet(folder):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "pyopt", "in.ll"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_locale_and_hash_seed_change_nothing(folder):
    (folder / "é.ll").write_bytes('define void @"é"() { ; é\n  ret void\n}\n'.encode())
    (folder / "bad-é.ll").write_bytes("nonsense ; é\n".encode())
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    results = set()
    for seed, locale in enumerate([{"LC_ALL": "C.UTF-8"}, ascii_only]):
        environment = {**os.environ, **locale, "PYTHONHASHSEED": str(seed)}
        flags = "-diff", "-reprint", SORT, "-print-after-all", "-filter-print-funcs=é", "."
        done = run_pyopt(*flags, stdin=b"", env=environment)
        results.add((done.stdout.decode(), done.stderr.decode()))
    ((diff, messages),) = results
    assert "--- ./é.ll" in diff
    assert "bad-é.ll:1:1: error" in messages
    assert "sort-commutative on é" in messages


def test_an_internal_error_is_short(cli, monkeypatch):
    monkeypatch.setattr("pyopt.passes.sort_commutative.OperandOrder", None)
    done = cli(SORT, "in.ll")
    assert (done.status, done.out) == (1, "")
    assert "error: pass 'sort-commutative' failed on function 'f': TypeError" in done.err
    assert done.err.endswith("note: -traceback shows where\n")
    assert "Traceback (most recent call last)" in cli(SORT, "in.ll", "-traceback").err


@pytest.mark.parametrize("flags", [["-i"], ["-o", "in.ll"]])
def test_a_write_protected_file_is_refused(cli, folder, monkeypatch, flags):
    old = (folder / "in.ll").read_text()
    (folder / "in.ll").chmod(0o444)
    if os.geteuid() == 0:
        # The mode would not stop root.
        monkeypatch.setattr(os, "access", lambda path, mode: bool(os.stat(path).st_mode & 0o200))
    done = cli(SORT, *flags, "in.ll")
    assert done == (1, "", "in.ll: error: cannot write this file: it is write-protected\n")
    assert (folder / "in.ll").read_text() == old


def test_an_edit_made_during_the_run_is_kept(cli, folder, plugin):
    flag = plugin("""
        @module_pass("editor")
        def editor(module):
            with open("in.ll", "a") as file:
                file.write("; saved meanwhile")
        """)
    old = (folder / "in.ll").read_text()
    done = cli(flag, f"{SORT},editor", "-i", "in.ll")
    assert done.status == 1
    assert "it was edited while pyopt ran" in done.err
    assert (folder / "in.ll").read_text() == old + "; saved meanwhile"
    assert not list(folder.glob(".pyopt*"))
