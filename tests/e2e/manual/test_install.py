"""What `cmake --install` and the Debian package hold, and that each works with no checkout."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import lab

pytestmark = pytest.mark.plain_only
UNITS = ["epicore.service", "epicore-agent.service", "epicore-worker.service"]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    lab.tool("dpkg-shlibdeps")
    lab.shell("cpack", "-G", "DEB", "--config", lab.EPICORE.parent / "CPackConfig.cmake", "-B", folder)
    (deb,) = folder.glob("epicore_*.deb")
    return deb


@pytest.fixture(scope="module")
def usr(package):
    lab.shell("dpkg-deb", "-x", package, package.parent / "root")
    return package.parent / "root" / "usr"


def commands():
    return re.findall(r"^  (\S+(?: \S+)?)  ", lab.run("--help").stdout, re.MULTILINE)


def check_main_job(epicore, core, folder, *prefix):
    def run(*words):
        return lab.shell(*prefix, epicore, *words, cwd=folder, env=lab.environment())

    assert run("ingest", core).startswith("1 added")
    assert "null-deref: " in run("clusters")
    run("report", "--out", "report")
    assert "run_query" in (folder / "report" / "index.html").read_text()


def test_the_package_works_with_the_checkout_gone(usr, small_core, unshare, tmp_path):
    hidden = [*unshare, "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', lab.ROOT]
    assert lab.shell(*hidden, "ls", "-A", lab.ROOT) == ""
    check_main_job(usr / "bin" / "epicore", small_core.path, tmp_path, *hidden)


def test_a_clone_installs_and_works_with_the_checkout_gone(small_core, tmp_path):
    if not (lab.ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    clone, prefix = tmp_path / "clone", tmp_path / "a prefix"
    (tmp_path / "gitconfig").write_text("[safe]\ndirectory = *\n")
    lab.shell("git", "clone", "--depth", 1, lab.ROOT.as_uri(), clone,
              env=os.environ | {"GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig")})
    # Without optimization, for speed.
    lab.shell(clone / "scripts" / "build", "build", "-DCMAKE_BUILD_TYPE=None")
    lab.shell("cmake", "--install", clone / "build", "--prefix", prefix)
    shutil.rmtree(clone)
    check_main_job(prefix / "bin" / "epicore", small_core.path, tmp_path)
    assert (prefix / "share" / "man" / "man1" / "epicore.1.gz").exists()


def test_the_package_depends_on_each_library_that_the_program_needs(package, usr):
    assert lab.shell("dpkg-deb", "-f", package, "Package") == "epicore\n"
    depends = {word.split()[0] for word in re.split("[,|]", lab.shell("dpkg-deb", "-f", package, "Depends"))}
    files = {Path(path).name for path in lab.shell("dpkg-query", "-L", *depends & installed_packages()).splitlines()}
    needed = set(re.findall(r"NEEDED +(\S+)", lab.shell("objdump", "-p", usr / "bin" / "epicore")))
    # The others are loaded on first use, so only the program's text names them.
    needed |= set(re.findall(r"^lib[\w-]+\.so\.[\d.]+$", lab.shell("strings", usr / "bin" / "epicore"), re.MULTILINE))
    assert len(needed) > 10 and needed - files == set()


def installed_packages():
    return set(lab.shell("dpkg-query", "-W", "-f", "${Package}\n").split())


def test_the_package_switches_nothing_on(package, usr):
    paths = [line.split()[5] for line in lab.shell("dpkg-deb", "-c", package).splitlines()]
    assert [path for path in paths if not path.startswith("./usr/") or "sysctl.d" in path or ".wants" in path] == []
    sample = (usr / "share" / "doc" / "epicore" / "examples" / "60-epicore-core-pattern.conf").read_text()
    (pattern,) = re.findall(r"^kernel.core_pattern = (\|/usr/bin/epicore .*)", sample, re.MULTILINE)
    assert len(pattern) < 128
    assert_flags_exist(pattern.split()[1:])


def assert_flags_exist(words):
    usage = lab.run(words[0], "--help").stdout
    assert [word for word in words if word.startswith("--") and f"  {word.split('=')[0]} " not in usage] == []


def test_the_man_page_is_sound_and_has_every_command_and_flag(usr):
    page = usr / "share" / "man" / "man1" / "epicore.1.gz"
    lint = subprocess.run([lab.tool("mandoc"), "-Tlint", "-Wwarning", page], capture_output=True, text=True)
    assert [line for line in lint.stdout.splitlines() if "missing date" not in line] == []
    text = re.sub(".\b", "", lab.shell("mandoc", "-Tascii", "-Owidth=1000", page))
    for command in commands():
        usage = lab.run(*command.split(), "--help").stdout
        section = re.search(rf"^   epicore {command}\b.*?(?=^ {{0,3}}\S)", text, re.MULTILINE | re.DOTALL)[0]
        options = text[text.index("OPTIONS"):text.index("\nCOMMANDS")] + section
        assert [flag for flag in re.findall(r"^  (--\S+)", usage, re.MULTILINE) if flag not in options] == []
        assert usage.splitlines()[-1].strip() in section


def test_bash_completes_commands_flags_and_paths(usr, tmp_path):
    def offers(*words):
        script = '. "$0"; COMP_WORDS=(epicore "$@"); COMP_CWORD=$#; _epicore; printf "%s\\n" "${COMPREPLY[@]}"'
        completion = usr / "share" / "bash-completion" / "completions" / "epicore"
        return sorted(filter(None, lab.shell("bash", "-c", script, completion, *words, cwd=tmp_path).splitlines()))

    (tmp_path / "a folder").mkdir()
    (tmp_path / "a file").touch()
    assert offers("") == sorted({command.split()[0] for command in commands()} | {"--help", "--version"})
    assert offers("import", "h") == ["hosts"]
    assert offers("import", "hosts", "--j") == ["--json"]
    assert offers("ingest", "x", "--wa") == ["--watch"] and offers("clusters", "--wa") == []
    assert offers("ingest", "a") == offers("hosts", "--db", "=", "a") == ["a file", "a folder"]
    assert offers("report", "--out", "") == ["a folder"]
    assert offers("ingest", "--jobs", "") == []


@pytest.mark.parametrize("name", UNITS)
def test_a_unit_is_valid_and_hardened(name, usr, tmp_path):
    text = (usr / "lib" / "systemd" / "system" / name).read_text()
    assert_flags_exist(re.search("^ExecStart=epicore (.*)", text, re.MULTILINE)[1].split())
    unit = tmp_path / name
    unit.write_text(text.replace("ExecStart=epicore", f"ExecStart={usr}/bin/epicore"))
    verdict = subprocess.run([lab.tool("systemd-analyze"), "verify", "--man=no", unit], capture_output=True, text=True)
    assert verdict.returncode == 0 and name not in verdict.stderr, verdict.stderr
    # Exposure, of 100. A unit with no hardening has 96.
    lab.shell("systemd-analyze", "security", "--offline=true", "--threshold=15", unit)


def test_the_containers_give_only_flags_that_exist():
    files = [lab.ROOT / "docker" / "Dockerfile", *(lab.ROOT / "docker").rglob("*.yaml")]
    lists = re.findall(r"(?:args:|command:|^CMD) \[(.*)\]", "".join(map(Path.read_text, files)), re.MULTILINE)
    calls = [words for words in (re.findall(r'[^\s",]+', each) for each in lists) if words[0] in commands()]
    assert {words[0] for words in calls} == {"serve", "ingest", "worker", "agent"}
    for words in calls:
        assert_flags_exist(words)
