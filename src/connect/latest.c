#include "connect/latest.h"

/* Keys beyond the first bound have all their events sent. */
enum { KEYS_MAX = 1 << 20, SCANNED_AT_ONCE = 4096 };

typedef struct {
    weir_digest subject;
    uint64_t sequence;
} newest;

void weir_latest_free(weir_latest *latest)
{
    weir_table_free_all(&latest->newest);
}

static weir_digest subject_of(const weir_event *event)
{
    const weir_slice area = event->notices.count ? event->notices.items[0].area : (weir_slice){0};
    const weir_digest key = weir_digest_of(event->key);
    return (weir_digest){weir_checksum(weir_event_watcher(event), key.high),
                         weir_checksum(area, key.low)};
}

static newest *find(const weir_latest *latest, weir_digest subject)
{
    weir_probe probe = weir_table_probe(&latest->newest, weir_hash_pair(subject.high, subject.low));
    newest *found = weir_probe_next(&probe);
    while (found && !weir_digest_equal(found->subject, subject)) found = weir_probe_next(&probe);
    return found;
}

typedef struct {
    weir_latest *latest;
    size_t count;
} scan;

/* A late event is older than what came before it, and so takes the place of nothing. */
static bool note(void *context, const weir_event *event)
{
    scan *self = context;
    weir_table *table = &self->latest->newest;
    self->count++;
    self->latest->scanned = event->sequence;
    if (!event->key.length || event->late) return true;
    const weir_digest subject = subject_of(event);
    newest *found = find(self->latest, subject);
    if (!found && table->count < KEYS_MAX) {
        found = WEIR_NEW(newest);
        weir_table_add(table, weir_hash_pair(subject.high, subject.low), found);
    }
    if (found) *found = (newest){subject, event->sequence};
    return true;
}

weir_status weir_latest_scan(weir_latest *latest, weir_backlog *backlog, uint64_t after,
                             bool *has_more, weir_error *error)
{
    scan self = {latest, 0};
    if (latest->scanned < after) latest->scanned = after;
    WEIR_TRY(weir_backlog_read(backlog, latest->scanned, SCANNED_AT_ONCE, note, &self, error));
    *has_more = self.count == SCANNED_AT_ONCE;
    return WEIR_OK;
}

bool weir_latest_supersedes(const weir_latest *latest, const weir_event *event)
{
    if (latest->newest.count == 0 && !event->late) return false;
    const newest *found = find(latest, subject_of(event));
    return event->late || (found && found->sequence > event->sequence);
}

void weir_latest_forget(weir_latest *latest, const weir_event *event)
{
    newest *found = latest->newest.count ? find(latest, subject_of(event)) : NULL;
    if (!found || found->sequence > event->sequence) return;
    weir_table_remove(&latest->newest, weir_hash_pair(found->subject.high, found->subject.low),
                      found);
    free(found);
}
