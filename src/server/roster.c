#include "server/roster.h"

enum { READ_AT_ONCE = 100000 };

typedef struct {
    weir_slice key;
    weir_log_place place;
} member;

struct weir_roster {
    weir_stream_id stream;
    uint64_t read_until, dropped_until;
    weir_time used_at;
    weir_table members;
};

void weir_rosters_drop(weir_server *server, weir_time unused_since)
{
    size_t count = 0;
    WEIR_EACH (each, &server->rosters) {
        if ((*each)->used_at > unused_since) {
            server->rosters.items[count++] = *each;
            continue;
        }
        weir_table_free_all(&(*each)->members);
        free(*each);
    }
    server->rosters.count = count;
}

static void remove_member(weir_roster *roster, member *gone)
{
    weir_table_remove_named(&roster->members, gone);
    free(gone);
}

static void follow_retention(weir_roster *roster, uint64_t dropped_until)
{
    WEIR_VECTOR(member *) gone = {0};
    size_t cursor = 0;
    for (member *each; dropped_until > roster->dropped_until &&
                       (each = weir_table_next(&roster->members, &cursor));) {
        if (each->place.sequence <= dropped_until) WEIR_PUSH(&gone, each);
    }
    WEIR_EACH (each, &gone) remove_member(roster, *each);
    roster->dropped_until = dropped_until;
    free(gone.items);
}

static void note(weir_roster *roster, const weir_event *event, weir_log_place place)
{
    if (!event->key.length || event->late) return;
    member *found = weir_table_find_named(&roster->members, event->key);
    if (weir_event_is_ending(event)) {
        if (found) remove_member(roster, found);
        return;
    }
    if (!found) found = weir_table_create_named(&roster->members, event->key, sizeof *found);
    found->place = place;
}

static weir_status read_on(weir_roster *roster, weir_log *log, weir_error *error)
{
    weir_log_places places = {0};
    weir_arena arena = {0};
    weir_status status = weir_tracks_find(&log->tracks, roster->stream, roster->read_until,
                                          READ_AT_ONCE, &places, error);
    for (size_t i = 0; status == WEIR_OK && i < places.count; i++) {
        const weir_event *event;
        weir_arena_reset(&arena);
        status = weir_log_read(log, places.items[i], 0, &arena, &event, error);
        if (status != WEIR_OK) break;
        note(roster, event, places.items[i]);
        roster->read_until = event->sequence;
    }
    weir_arena_free(&arena);
    free(places.items);
    if (status != WEIR_OK || places.count < READ_AT_ONCE) return status;
    return weir_fail(error, WEIR_IO_FAILED,
                     "weir is finding this subscription's twins in the log; ask again");
}

weir_status weir_roster_open(weir_request *request, const weir_stream *stream, weir_roster **roster)
{
    weir_server *server = request->server;
    weir_log *log = &server->options.store->log;
    *roster = NULL;
    WEIR_EACH (each, &server->rosters) {
        if ((*each)->stream == stream->id) *roster = *each;
    }
    if (!*roster) {
        *roster = WEIR_NEW(weir_roster);
        (*roster)->stream = stream->id;
        WEIR_PUSH(&server->rosters, *roster);
    }
    (*roster)->used_at = weir_wall_clock();
    follow_retention(*roster, weir_tracks_last_dropped(&log->tracks, stream->id));
    return read_on(*roster, log, &request->error);
}

weir_slice weir_roster_next(const weir_roster *roster, size_t *cursor)
{
    const member *next = weir_table_next(&roster->members, cursor);
    return next ? next->key : (weir_slice){0};
}

weir_status weir_roster_read(weir_request *request, const weir_roster *roster, weir_slice key,
                             const weir_event **event)
{
    const member *found = weir_table_find_named(&roster->members, key);
    *event = NULL;
    if (!found) return WEIR_OK;
    return weir_log_read(&request->server->options.store->log, found->place, 0, &request->arena,
                         event, &request->error);
}
