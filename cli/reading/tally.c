#include "cli/reading/tally.h"

#include "base/size.h"
#include "cli/output/summary.h"
#include "cli/output/terminal.h"
#include "epidemiology/words.h"

static void advise(const struct ingest_tally *tally)
{
    if (tally->lacking_symbols)
        complain("symbols are lacking for %s; see 'epicore symbols missing', then run "
                 "'epicore reanalyze --symbols DIR'",
                 counted(tally->lacking_symbols, "crash").text);
    if (tally->moved)
        complain("%s had been stored under another host, and moved to the one that is given now",
                 counted(tally->moved, "crash").text);
    if (tally->unmatched)
        complain("no --path-pattern fits %s; --dry-run shows what is read from each",
                 counted(tally->unmatched, "path").text);
}

void print_tally(const struct ingest_tally *tally, enum tally_kind kind, bool json)
{
    bool of_specimens = kind == TALLY_OF_SPECIMENS;
    const struct summary_count counts[] = {
        {"added", tally->added, NULL, "added"},
        {"improved", tally->improved, NULL, "improved"},
        {"unchanged", tally->unchanged, NULL, "unchanged"},
        {"deleted", tally->deleted, NULL, "deleted before"},
        {"seen", tally->seen, NULL, "read before"},
        {"passed_over", tally->passed_over, NULL, of_specimens ? "without a specimen" : "passed over"},
        {"too_old", tally->too_old, NULL, "too old"},
        {"left", tally->left, NULL, "left for a later run"},
        {"failed", tally->failures, NULL, "failed"},
        {"new_clusters", tally->new_clusters, "new cluster"},
        {"lacking_symbols", tally->lacking_symbols},
        {"bytes_fetched", tally->bytes_fetched},
        {0},
    };
    GUARD(free) char *fetched = must_format("; %s fetched", size_text(tally->bytes_fetched).text);
    /* Specimens add no crash. */
    print_summary(json, of_specimens ? counts + 1 : counts, tally->bytes_fetched ? fetched : NULL, NULL);
    advise(tally);
}
