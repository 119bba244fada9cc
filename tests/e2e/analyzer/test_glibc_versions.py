"""What differs in other versions of glibc, made with the one that is here."""

import re
import struct

import pytest

import lab


def test_an_abort_message_in_a_gap_between_a_modules_segments_is_found(tmp_path):
    """glibc 2.31 maps it in the gap that ld.so has; this program has one too."""
    source = tmp_path / "gap.c"
    source.write_text("""
        #include <stdint.h>
        #include <stdlib.h>
        #include <string.h>
        #include <sys/mman.h>
        extern char *__abort_msg, __executable_start;
        int main(void) {
            __abort_msg = mmap(&__executable_start + (1 << 19), 4096, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
            *(uint32_t *)__abort_msg = 4096;
            strcpy(__abort_msg + 4, "free(): invalid pointer\\n");
            abort();
        }""")
    binary = lab.build(source, tmp_path / "gap", "gcc -O1 -fPIC -Wl,-z,max-page-size=0x100000")
    record = lab.analyze(lab.dump([binary], tmp_path / "dumped"))
    assert (record["label"], record["message"]) == ("heap-corruption", "free(): invalid pointer")


def test_a_specimen_keeps_the_exception_when_raise_blocks_signals(tmp_path, db):
    """Before glibc 2.34, the signal arrives in the call that puts the mask back."""
    source = tmp_path / "old_raise.cc"
    source.write_text("""
        #include <csignal>
        #include <stdexcept>
        int main() {
            std::set_terminate([] {
                sigset_t all, before;
                sigfillset(&all);
                sigprocmask(SIG_BLOCK, &all, &before);
                raise(SIGABRT);
                sigprocmask(SIG_SETMASK, &before, nullptr);
            });
            throw std::runtime_error("no quota");
        }""")
    core = lab.dump([lab.build(source, tmp_path / "old_raise", "g++ -O1")], tmp_path / "dumped")
    lab.run("ingest", core, "--db", db)
    lab.run("show", lab.rows("export", "--db", db)[0]["id"], "--specimen", tmp_path / "specimen", "--db", db)
    record = lab.analyze(tmp_path / "specimen")
    assert (record["exception"], record["message"]) == ("std::runtime_error", "no quota")


def test_the_cpu_model_is_found_where_cpuids_words_come_first(core_of, tmp_path):
    core = core_of("null_deref")
    model = lab.analyze(core)["cpu_model"] or pytest.skip("this glibc keeps no CPU model")
    data = bytearray(core.read_bytes())
    numbers = struct.pack("<III", *map(int, re.findall(r" (\d+)", model)))
    # In glibc 2.31, six leaves and two words of flags lie before the vendor, and the first leaf has the signature.
    for found in list(re.finditer(re.escape(numbers), data)):
        signature, old_place = found.end(), found.start() - 8 - 104
        data[old_place:old_place + 4], data[signature:signature + 4] = data[signature:signature + 4], bytes(4)
    (tmp_path / "core").write_bytes(data)
    assert lab.analyze(tmp_path / "core")["cpu_model"] == model


def test_the_allocator_of_glibc_2_43_stays_out_of_a_static_programs_signature(tmp_path, db):
    stack = ["abort", "__libc_message_impl", "malloc_printerr", "malloc_printerr_tail", "tcache_double_free_verify",
             "_int_malloc", "__libc_malloc2", "load_page", "main"]
    frames = [{"module": "server", "offset": hex(number + 1), "function": function, "trust": "cfi"}
              for number, function in enumerate(stack)]
    crash = {"id": "ab" * 16, "program": "server", "signal": "SIGABRT", "features": {"aborted": True},
             "message": "malloc(): corrupted top size", "frames": frames}
    lab.run("import", "crashes", lab.write_lines(tmp_path / "crashes.jsonl", [crash]), "--db", db)
    assert lab.sql(db, "SELECT signature FROM crashes") == [{"signature": "heap-corruption: load_page | main"}]
