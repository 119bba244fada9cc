#include "web/pages/live/forms.h"

#include "base/encoding.h"
#include "base/text.h"
#include "schema/crashes/clusters.h"
#include "web/actions.h"
#include "web/parts/lists/listing.h"

enum { MARK_DIGITS = 16 };

/* A browser sends each line break as CR LF. */
static const char *normalized(struct arena *arena, const char *sent)
{
    char *text = arena_copy(arena, sent), *out = text;
    if (!text)
        return NULL;
    for (const char *at = text; *at; at++)
        if (*at != '\r')
            *out++ = *at;
    *out = '\0';
    return text_trim(text);
}

const char *form_field(const struct web_page *page, const char *name)
{
    return page->request ? normalized(page->arena, json_member_text(page->request->form, name)) : NULL;
}

const char *form_text_mark(struct arena *arena, const char *text)
{
    char digest[SHA256_TEXT_SIZE];
    text = normalized(arena, text ?: "");
    return arena_copy_span(arena, sha256_hex(text, strlen(text), digest), MARK_DIGITS);
}

static const char *seen_mark(const struct web_page *page, const char *name)
{
    return form_field(page, arena_format(page->arena, "%s_seen", name));
}

const char *form_edit(const struct web_page *page, const char *name)
{
    const char *text = form_field(page, name);
    return text && !text_equal(seen_mark(page, name), form_text_mark(page->arena, text)) ? text : NULL;
}

const char *form_overwrites(const struct web_page *page, const struct cluster_triage *triage)
{
    static const char *const NAMES[] = {"note", "ticket"};
    const char *const texts[] = {triage->note, triage->ticket};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        const char *edit = form_edit(page, NAMES[i]), *seen = seen_mark(page, NAMES[i]);
        const char *stored = texts[i] ?: "";
        if (edit && seen && !text_equal(edit, stored) &&
            !text_equal(seen, form_text_mark(page->arena, stored)))
            return NAMES[i];
    }
    return NULL;
}

/* These give 0 or an HTTP status, as those of web/actions.h do. */

static int read_number(struct web_page *page, const char *name, struct maybe *number)
{
    const char *text = form_field(page, name);
    number->known = text && *text;
    if (!number->known || text_to_integer(text, &number->value))
        return 0;
    error_set(page->error, "'%.40s' is not a number", text);
    return 400;
}

/* New rules can join another cluster's note to this one with no entry in the trail, and a draft can be older
 * than its page. */
static int check_edits(struct web_page *page, struct action *action, const struct cluster_triage *triage)
{
    const char *name = form_overwrites(page, triage);
    if (name)
        error_set(action->error, "the %s has changed since you looked", name);
    return name ? 409 : 0;
}

static int decide(struct web_page *page, struct action *action)
{
    struct decision decision = {
        .note = form_edit(page, "note"), form_edit(page, "ticket"), form_edit(page, "release")};
    int64_t cluster;
    int status = action_find_cluster(action->store, page->key, &cluster, action->error);
    if (status)
        return status;
    struct cluster_triage triage;
    if (!triage_read(action->store, cluster, page->arena, &triage, action->error))
        return 500;
    const char *state = form_field(page, "state");
    if (!state && decision.release && triage.state == STATE_RESOLVED)
        state = "resolved";
    if (!decision_set_state(&decision, state, action->error))
        return 400;
    if (state && decision.state == STATE_RESOLVED)
        decision.release = form_field(page, "release");
    if (!state && !decision.note && !decision.ticket && !decision.release)
        return 0;
    return check_edits(page, action, &triage)
               ?: action_decide(action, &(text_list){&page->key, 1}, &decision);
}

static int change_cluster(struct web_page *page, struct action *action)
{
    const char *duplicate = form_field(page, "merge");
    struct maybe frames = {0};
    if (duplicate) {
        /* It may have been pasted as the address of its page. */
        duplicate = path_base_name(arena_copy_span(page->arena, duplicate, strcspn(duplicate, "?#")));
        int status = action_merge(action, page->key, &(text_list){&duplicate, 1});
        return status == 404 ? 400 : status;
    }
    if (form_field(page, "split"))
        return read_number(page, "frames", &frames) ?: action_split(action, page->key, frames.value);
    return decide(page, action);
}

static int change_picked(struct web_page *page, struct action *action)
{
    GUARD(vector_release) text_list ids = {0};
    struct decision decision = {0};
    FOR_EACH_KEY (name, value, page->request->form)
        if (text_starts_with(name, PICKED))
            *vector_add(&ids) = name + strlen(PICKED);
    bool merges = form_field(page, "merge") != NULL;
    if (ids.count <= merges || ids.count > LIST_ROWS) {
        error_set(page->error, "select from %d to %d clusters first", 1 + merges, LIST_ROWS);
        return 400;
    }
    if (merges)
        return action_merge(action, ids.items[0], &(text_list){ids.items + 1, ids.count - 1});
    if (!decision_set_state(&decision, form_field(page, "state"), page->error))
        return 400;
    return action_decide(action, &ids, &decision);
}

static int change(struct web_page *page, struct action *action)
{
    bool is_host = page->kind == PAGE_HOST;
    struct maybe undone;
    int status =
        read_number(page, "revision", &action->change.revision) ?: read_number(page, "undo", &undone);
    if (status)
        return status;
    if (page->kind == PAGE_CLUSTERS)
        return change_picked(page, action);
    if (undone.known)
        return action_undo(action, is_host ? NULL : page->key, is_host ? page->key : NULL, undone.value);
    if (!is_host)
        return change_cluster(page, action);
    return action_mark(action, &(struct host_mark){page->key, form_field(page, "mark"),
                                                   form_field(page, "note"), time_now()});
}

/* A merge or a split may have left the page's id an alias. */
static void follow_cluster(struct web_page *page, struct store *store)
{
    char id[CLUSTER_ID_SIZE];
    int64_t cluster;
    if (page->kind == PAGE_CLUSTER && cluster_find(store, page->key, &cluster, NULL) && cluster &&
        cluster_id_of(store, cluster, id, NULL))
        page->key = arena_copy(page->arena, id);
}

void form_take(struct web_page *page)
{
    static const char *const OUTCOMES[] = {
        [CHANGE_MADE] = "saved", [CHANGE_REPEATED] = "already", [CHANGE_NEEDLESS] = "unchanged"};
    const struct page_request *request = page->request;
    if (page->kind != PAGE_CLUSTER && page->kind != PAGE_CLUSTERS && page->kind != PAGE_HOST) {
        page_refuse(page, 405, "This page has no form.");
        return;
    }
    struct action action = {request->writer, {request->viewer.name}, page->error, CHANGE_NEEDLESS};
    int status = request->notice ? 403 : change(page, &action);
    follow_cluster(page, request->writer);
    if (!status) {
        page->location = arena_format(page->arena, "%s#%s", own_address(page), OUTCOMES[action.outcome]);
    } else if (status == 404 || status >= 500) {
        page_accept(page, status);
    } else {
        page->status = status;
        page->complaint = request->notice ?: arena_copy(page->arena, page->error->message);
    }
}
