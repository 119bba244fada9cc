#include "web/shell.h"

#include "base/text.h"
#include "web/filter.h"
#include "web/parts/changes.h"
#include "web/parts/health.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

enum { LABELS_IN_MENU = 12, STAMP_BYTES = 6 };

enum { STYLE, SCRIPT, LOGO };
static struct shell_file {
    const char *start, *end; /* of the paths of the embedded files that it is made of */
    const char *type;
    struct buffer text;
    char path[64]; /* holds a hash of the text, so that it can be cached for ever */
    char hash[64]; /* as a content security policy gives it */
} files[] = {[STYLE] = {"style/", ".css", "text/css; charset=utf-8"},
             [SCRIPT] = {"assets/", ".js", "text/javascript; charset=utf-8"},
             [LOGO] = {"assets/logo", ".svg", "image/svg+xml"}};

static void gather_files(void)
{
    for (struct shell_file *file = files; file < files + COUNT_OF(files); file++) {
        unsigned char digest[SHA256_DIGEST_LENGTH];
        char stamp[2 * STAMP_BYTES + 1];
        file->text.limit = MIB;
        for (const struct asset *asset = web_assets; asset->path; asset++)
            if (text_starts_with(asset->path, file->start) && text_ends_with(asset->path, file->end))
                buffer_append(&file->text, asset->text, asset->size);
        SHA256((const unsigned char *)file->text.data, file->text.size, digest);
        EVP_EncodeBlock((unsigned char *)file->hash, digest, sizeof digest);
        snprintf(file->path, sizeof file->path, "/assets/epicore-%s%s",
                 hex_encode(digest, STAMP_BYTES, stamp), file->end);
    }
}

static const struct shell_file *shell_file(size_t index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, gather_files);
    return &files[index];
}

bool shell_asset(const char *path, struct page_reply *reply)
{
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (text_equal(path, shell_file(i)->path)) {
            reply->type = files[i].type;
            reply->immutable = true;
            return buffer_append(&reply->body, files[i].text.data, files[i].text.size);
        }
    return false;
}

void page_start_bare(struct web_page *page, const char *title)
{
    html_trusted(page->out, page->request
                                ? "<!doctype html>\n<html lang=\"en\">\n"
                                : page_prologue(page->arena, page_name(page->arena, page->kind, page->key)));
    html(page->out,
         "<head><meta charset=\"utf-8\">"
         "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
         "<title>%.120s · epicore</title>\n",
         title);
    if (page->request) {
        html(page->out,
             "<link rel=\"stylesheet\" href=\"%s\"><link rel=\"icon\" href=\"%s\">"
             "<script defer src=\"%s\"></script>",
             shell_file(STYLE)->path, shell_file(LOGO)->path, shell_file(SCRIPT)->path);
    } else {
        html(page->out,
             "<meta http-equiv=\"Content-Security-Policy\""
             " content=\"default-src 'none'; style-src 'sha256-%s'\">\n<style>",
             shell_file(STYLE)->hash);
        html_trusted(page->out, shell_file(STYLE)->text.data);
        html(page->out, "</style>");
    }
    html(page->out, "</head>\n<body>");
}

void write_brand(struct web_page *page)
{
    html(page->out, "<div class=\"brand\">");
    html_trusted(page->out, shell_file(LOGO)->text.data);
    html(page->out, "epicore</div>");
}

static void start_item(struct web_page *page, const char *address, bool here)
{
    html(page->out, "<a href=\"%s\" aria-current=\"%s\">", address, here ? "page" : "false");
}

/* The time, the program and the label go along from one list to the next. */
static void menu_item(struct web_page *page, enum page_kind kind, const char *icon, const char *title,
                      int64_t count)
{
    bool is_list = kind >= PAGE_CLUSTERS && kind <= PAGE_CRASHES;
    const char *address = page_address(page, kind, NULL);
    if (!address)
        return;
    start_item(page, is_list ? filter_carried(page, address) : address,
               page->kind == kind || (is_list && page->kind == kind - PAGE_CLUSTERS + PAGE_CLUSTER));
    write_icon(page, icon);
    html(page->out, "<span>%s</span><small>%s</small></a>", title,
         count ? format_count(page->arena, count) : "");
}

static void write_label_menu(struct web_page *page)
{
    const struct website *website = page->website;
    if (!website->labels.count)
        return;
    html(page->out, "<div class=\"menu labels\"><p>Labels</p>");
    for (size_t i = 0; i < MIN(website->labels.count, LABELS_IN_MENU); i++) {
        const struct value_count *label = &website->labels.items[i];
        start_item(page, page_address(page, PAGE_LABEL, label->text),
                   page->kind == PAGE_LABEL && text_equal(page->key, label->text));
        html(page->out, "<i class=\"dot c%d\"></i><span>%s</span><small>%s</small></a>",
             colour_of_number(website, label->value), label->text, format_count(page->arena, label->crashes));
    }
    html(page->out, "</div>");
}

static void write_search_box(struct web_page *page)
{
    html(page->out, "<form class=\"find\" role=\"search\" action=\"%s\">",
         page_address(page, PAGE_SEARCH, NULL));
    write_icon(page, "search");
    html(page->out, "<input type=\"search\" name=\"q\" placeholder=\"Search\""
                    " aria-label=\"Search for a symbol, a host or an id\"><kbd>/</kbd></form>");
}

static void write_menu(struct web_page *page)
{
    const struct website *website = page->website;
    html(page->out, "<a class=\"skip\" href=\"#main\">Skip to the content</a><div class=\"side\"><nav>");
    write_brand(page);
    if (page->request)
        write_search_box(page);
    html(page->out, "<div class=\"menu\">");
    menu_item(page, PAGE_OVERVIEW, "overview", "Overview", 0);
    menu_item(page, PAGE_CLUSTERS, "clusters", "Clusters", website->table->counts[CRASH_CLUSTER].distinct);
    menu_item(page, PAGE_HOSTS, "hosts", "Hosts", fleet_hosts(website));
    menu_item(page, PAGE_LABELS, "labels", "Labels", (int64_t)website->labels.count);
    menu_item(page, PAGE_CRASHES, "crashes", "Crashes", (int64_t)website->table->count);
    menu_item(page, PAGE_RELEASES, "releases", "Releases", 0);
    menu_item(page, PAGE_GAPS, "gaps", "Gaps", 0);
    menu_item(page, PAGE_STUDY, "study", "Study", 0);
    menu_item(page, PAGE_CONSOLE, "sql", "SQL", 0);
    html(page->out, "</div>");
    write_label_menu(page);
    if (page->request && page->request->viewer.signed_in) {
        form_start(page, "/sign-out", "menu leave");
        html(page->out, "<button>");
        write_icon(page, "sign-out");
        html(page->out, "<span>Sign out</span><small>%s</small></button></form>",
             page_may_change(page) ? "" : "read-only");
    }
    html(page->out, "</nav></div>\n");
}

void page_start(struct web_page *page, const char *title)
{
    page_start_bare(page, title);
    write_menu(page);
    html(page->out, "<main id=\"main\">");
    part_troubles(page);
    part_refusal(page);
    html(page->out, "<header>");
}

void page_start_titled(struct web_page *page, const char *title, const char *purpose)
{
    page_start(page, title);
    html(page->out, "<h1>%s</h1><p class=\"quiet\">%s</p>", title, purpose);
}

void page_finish(struct web_page *page)
{
    static const char *const HIDDEN[] = {
        [DISCLOSE_EVIDENCE] = " Words of process memory are hidden unless they are evidence.",
        [DISCLOSE_ALL] = "",
        [DISCLOSE_REDACTED] = " Messages and words of process memory are hidden."};
    const struct overview *overview = &page->website->overview;
    if (page_may_change(page))
        html(page->out, "<p id=\"saved\" class=\"outcome\" role=\"status\">Saved</p>"
                        "<p id=\"already\" class=\"outcome\" role=\"status\">That had been done already</p>"
                        "<p id=\"unchanged\" class=\"outcome\" role=\"status\">Nothing changed</p>");
    html(page->out, "<footer>");
    if (overview->as_of != NO_TIME)
        html(page->out, "%s as of %s. ",
             page->request ? "Counts are live; findings and verdicts are" : "Statistics",
             format_moment(page->arena, known(overview->as_of)));
    html(page->out, "All times are UTC. %s%s</footer></main></body></html>\n", overview->baseline_note,
         HIDDEN[page_disclosure(page)]);
}
