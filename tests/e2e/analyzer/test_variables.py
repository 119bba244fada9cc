"""The bad pointer's name, arguments and locals, and the source around a frame."""

import json
import os
import re
import shutil

import pytest

import lab
from service import Service

C_CULPRITS = {
    "by_argument": "order", "by_member": "order->customer", "by_chain": "order->customer->address",
    "by_result": "find_order()", "by_global": "current_order", "by_element": "orders[n]",
    "by_callback": "order->on_paid", "by_tail_call": "order->on_paid", "by_library": "order->note",
    "by_cursor": "cursor", "by_destination": "order->note", "by_source": "order->note", "by_duplicate": "order->note",
    "by_environment": "getenv()", "by_output": "*found", "by_row": "shelf->rows[row].top", "by_loop": "prices",
    "by_wild_index": None, "by_cast": None, "by_truncation": None,
}
CXX_CULPRITS = {
    "by_this": "this", "by_member": "this->payer", "by_base": "this->owner", "by_unique": "this->guest",
    "by_shared": "this->friend_", "by_vector": "this->queue[n]", "by_virtual": "this->shape",
    "by_container": "this->payer", "by_reference": "basket.payer", "by_null_reference": "basket",
    "by_smart_argument": "customer", "by_smart_reference": "customer", "by_namespace": "current",
    "by_string": "basket->payer", "by_inlined": "customer",
}


def culprits_of(folder, source, compiler, names):
    binary = lab.build(source, folder / "culprits", compiler)
    records = lab.analyze_all([lab.dump([binary, name], folder / name) for name in names])
    return {name: record["culprit"] for name, record in zip(names, records)}


@pytest.fixture(scope="module")
def culprits(tmp_path_factory):
    return lab.build("culprits.c", tmp_path_factory.mktemp("culprits") / "culprits", "gcc -O2 -g")


@pytest.fixture(scope="module")
def null_member(culprits):
    return lab.dump([culprits, "by_member"], culprits.parent / "by_member")


@pytest.mark.parametrize("compiler", ["gcc -O2 -g", "clang -O0 -g"])
def test_the_bad_pointer_gets_its_name_in_the_source_or_none(compiler, tmp_path):
    assert culprits_of(tmp_path, "culprits.c", compiler, C_CULPRITS) == C_CULPRITS


@pytest.mark.parametrize("compiler, differences", [
    ("clang++ -O2 -g", {}), ("g++ -O0 -g", {"by_vector": "this->queue[...]"})])
def test_members_references_and_smart_pointers_go_by_their_own_names(compiler, differences, tmp_path):
    assert culprits_of(tmp_path, "culprits.cc", compiler, CXX_CULPRITS) == CXX_CULPRITS | differences


@pytest.mark.parametrize("hidden", ["", "-AVX512F,-AVX512VL", "-AVX512F,-AVX512VL,-AVX2,-AVX_Fast_Unaligned_Load"])
def test_the_name_is_the_same_whichever_string_functions_glibc_picks_for_the_cpu(hidden, culprits, tmp_path):
    names = ["by_library", "by_duplicate", "by_destination", "by_source"]
    env = lab.environment({"GLIBC_TUNABLES": f"glibc.cpu.hwcaps={hidden}"})
    records = lab.analyze_all([lab.dump([culprits, name], tmp_path / name, env=env) for name in names])
    assert [(each["culprit"], each["features"]["access"]) for each in records] == [
        ("order->note", access) for access in ("read", "read", "write", "read")]


def test_a_library_that_is_handed_a_bad_pointer_blames_each_caller_apart(culprits, tmp_path):
    names = ["by_library", "by_duplicate", "by_library"]
    cores = [lab.dump([culprits, name], tmp_path / str(number)) for number, name in enumerate(names)]
    records = lab.analyze_all(cores, "--jobs", 1)
    assert [each["frames"][each["features"]["culprit_frame"]]["function"] for each in records] == names


def test_the_culprit_leads_the_verdict_and_is_in_sql_and_on_its_clusters_page(null_member, db, tmp_path):
    shown = lab.run("analyze", null_member).stdout
    assert re.match(r"null-deref: `order->customer` was NULL in by_member \(culprits.c:\d+\)\.", shown)
    lab.run("ingest", null_member, "--db", db)
    (row,) = lab.sql(db, "SELECT culprit, culprit_null FROM crashes")
    assert row == {"culprit": "order->customer", "culprit_null": 1}
    lab.run("report", "--out", tmp_path / "report", "--db", db)
    pages = [page.read_text() for page in (tmp_path / "report").rglob("*.html")]
    assert any(re.search(r"Bad pointers.*?<code>order-&gt;customer</code>.*?100%", page, re.S) for page in pages)


def test_without_debug_info_of_the_same_build_there_is_no_name(tmp_path):
    binary = lab.build("culprits.c", tmp_path / "culprits", "gcc -O2 -g")
    core = lab.dump([binary, "by_member"], tmp_path / "core")
    lab.build("culprits.c", binary, "gcc -O1 -g")
    record = lab.analyze(core, "--variables")
    assert record["culprit"] is None and record["frames"][0]["variables"] is None


@pytest.fixture(scope="module")
def locals_core(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locals")
    return lab.dump([lab.build("locals.cc", folder / "locals", "g++ -O2 -g")], folder / "core")


def variables_of(record, function):
    (frame,) = [frame for frame in record["frames"] if frame["function"] == function]
    return [(each["name"], re.sub(r"0x[0-9a-f]{6,}", "ADDRESS", each["value"])) for each in frame["variables"]]


def test_values_are_read_from_registers_pieces_callers_and_inlined_scopes(locals_core):
    record = lab.analyze(locals_core, "--variables")
    assert variables_of(record, "forget") == [("amount", "41")]
    assert variables_of(record, "lose") == [("gone", "optimized out")]
    assert variables_of(record, "measure") == [("span", "{from = 7, to = 9}")]
    assert variables_of(record, "weigh") == [("grams", "700")]
    assert variables_of(record, "charge") == [
        ("shadowed", "2"),
        ("order", 'ADDRESS {id = 42, colour = 5 (GREEN), note = ADDRESS "fragile", place = {...}, '
                  'urgent = 1, rank = -3}'),
        ("password", 'ADDRESS "hunter2-swordfish"'), ("brief", '"hi"'),
        ("essay", '"longer than any string keeps in place"'), ("colour", "5 (GREEN)"), ("rate", "0.25"),
        ("code", r'"a\"b\n"'), ("sizes", "{-1, 2, 3}"), ("none", "0x0"), ("shadowed", "1")]
    assert "rate = 0.25  [double]" in lab.run("analyze", locals_core, "--variables").stdout


def test_values_are_never_stored_and_a_specimen_says_what_it_lacks(locals_core, db, tmp_path):
    record = lab.analyze(locals_core, "--variables")
    lab.run("import", "crashes", lab.write_lines(tmp_path / "records", [record]), "--db", db)
    assert b"swordfish" not in b"".join(path.read_bytes() for path in db.parent.glob(db.name + "*") if path.is_file())
    assert "variables" not in json.dumps(lab.analyze(locals_core)["frames"])
    lab.run("ingest", locals_core, "--db", tmp_path / "other.db")
    lab.run("show", record["id"], "--specimen", tmp_path / "specimen", "--db", tmp_path / "other.db")
    values = dict(variables_of(lab.analyze(tmp_path / "specimen", "--variables"), "charge"))
    assert (values["brief"], values["essay"]) == ('"hi"', "not in the core")


FAULTING_LINE = r"> +\d+ \| FRAME int by_member\("


def test_the_source_comes_from_the_recorded_path_unless_it_has_changed_since(tmp_path):
    source = shutil.copy(lab.VICTIMS / "culprits.c", tmp_path)
    core = lab.dump([lab.build(source, tmp_path / "culprits", "gcc -O1 -g"), "by_member"], tmp_path / "core")
    assert re.search(FAULTING_LINE, lab.run("analyze", core).stdout)
    os.utime(source, (core.stat().st_mtime + 60,) * 2)
    assert "FRAME int" not in lab.run("analyze", core).stdout


def test_a_stored_crash_gets_its_source_from_a_folder_alone_and_links_by_its_commit(null_member, db, tmp_path):
    lab.run("ingest", null_member, "--label", "commit=4f2a", "--db", db)
    (crash,) = lab.sql(db, "SELECT id FROM crashes")
    assert "FRAME int" not in lab.run("show", crash["id"], "--db", db).stdout
    link = "https://git.example/shop/blob/{commit}/{path}#L{line}"
    shown = lab.run("show", crash["id"], "--db", db, "--source", lab.ROOT, "--source-url", link).stdout
    assert re.search(FAULTING_LINE, shown) and "https://git.example/shop/blob/4f2a/tests/victims/culprits.c#L" in shown
    lab.run("report", "--out", tmp_path / "report", "--db", db, "--source-url", f"{lab.ROOT}/tests={link}")
    pages = "".join(page.read_text() for page in (tmp_path / "report").rglob("*.html"))
    assert 'href="https://git.example/shop/blob/4f2a/victims/culprits.c#L' in pages and "FRAME int" not in pages
    assert "{path}" in lab.run("show", crash["id"], "--db", db, "--source-url", "javascript:{path}", status=2).stderr


def test_no_path_in_a_record_leads_out_of_the_source_folder_or_to_other_files(db, tmp_path):
    folder = tmp_path / "checkout"
    (folder / ".git").mkdir(parents=True)
    for path in (tmp_path / "outside.c", folder / "settings.env", folder / ".git" / "hook.c"):
        path.write_text("SECRET\n")
    (folder / "link.c").symlink_to(tmp_path / "outside.c")
    (folder / "fine.c").write_text("shown\x1b[31m\n")
    files = [str(tmp_path / "outside.c"), "../outside.c", "link.c", "settings.env", ".git/hook.c", "fine.c"]
    for number, file in enumerate(files):
        record = {"id": f"crash-{number}", "frames": [{"module": "shop", "function": "pay", "file": file, "line": 1}]}
        lab.run("import", "crashes", lab.write_lines(tmp_path / "records", [record]), "--db", db)
        shown = lab.run("show", record["id"], "--db", db, "--source", folder).stdout
        assert "SECRET" not in shown and "\x1b" not in shown and ("| shown" in shown) == (file == "fine.c")


def test_debuginfod_gives_the_source_that_is_not_at_hand(null_member, mock, db):
    record = lab.analyze(null_member)
    key = f"buildid/{record['build_id']}/source{record['frames'][0]['file']}"
    mock.objects[key] = (lab.VICTIMS / "culprits.c").read_bytes()
    lab.run("ingest", null_member, "--db", db)
    shown = lab.run("show", record["id"], "--db", db, env={"DEBUGINFOD_URLS": mock.url}).stdout
    assert re.search(FAULTING_LINE, shown)


def test_the_service_shows_variables_only_to_those_who_may_have_the_specimen(locals_core, db):
    lab.run("ingest", locals_core, "--db", db)
    page = "/crashes/" + lab.sql(db, "SELECT id FROM crashes")[0]["id"]
    flags = ["--symbols", locals_core.parent, "--source", lab.ROOT]
    with Service(db, *flags, env={"EPICORE_TOKEN": "f" * 32, "EPICORE_READ_TOKEN": "r" * 32}) as service:
        plain = service.request("GET", page, token="f" * 32).text
        assert "Show variables" in plain and "if (sink) std::abort();" in plain and "<dt>rate" not in plain
        assert "<dt>rate</dt><dd>0.25" in service.request("GET", page + "?variables=1", token="f" * 32).text
        assert "Show variables" not in service.request("GET", page, token="r" * 32).text
        refused = service.request("GET", page + "?variables=1", token="r" * 32)
        assert refused.status == 403 and "<dt>rate" not in refused.text
