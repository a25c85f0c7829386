/* Which keys a change of the knowledge can affect: for each read, a list of those that made it. */
#include "engine/monitors.h"

/* A review that reads more is taken to rely on everything. */
enum { READS_MAX = 4096 };

typedef struct weir_reliance {
    weir_read read;
    weir_dossier *dossier;
    struct weir_reliance *previous, *next;
} reliance;

static reliance *first_for(const weir_monitors *monitors, weir_read read)
{
    weir_probe probe = weir_table_probe(&monitors->reliances, weir_hash_word(read));
    reliance *first = weir_probe_next(&probe);
    while (first && first->read != read) first = weir_probe_next(&probe);
    return first;
}

static void attach(weir_monitors *monitors, reliance *self)
{
    monitors->reliance_counts[weir_read_places(self->read)]++;
    self->previous = first_for(monitors, self->read);
    if (!self->previous) {
        weir_table_add(&monitors->reliances, weir_hash_word(self->read), self);
        return;
    }
    self->next = self->previous->next;
    self->previous->next = self;
    if (self->next) self->next->previous = self;
}

static void detach(weir_monitors *monitors, const reliance *self)
{
    monitors->reliance_counts[weir_read_places(self->read)]--;
    if (self->next) self->next->previous = self->previous;
    if (self->previous) {
        self->previous->next = self->next;
        return;
    }
    weir_table_remove(&monitors->reliances, weir_hash_word(self->read), self);
    if (self->next) weir_table_add(&monitors->reliances, weir_hash_word(self->read), self->next);
}

static int compare_reads(const void *a, const void *b)
{
    return (*(const weir_read *)a > *(const weir_read *)b) -
           (*(const weir_read *)a < *(const weir_read *)b);
}

void weir_dossier_rely(weir_monitors *monitors, weir_dossier *dossier, weir_reads *reads)
{
    WEIR_SORT(&reads->all, compare_reads);
    weir_read *distinct = reads->all.items;
    size_t count = 0;
    WEIR_EACH (read, &reads->all) {
        if (count == 0 || distinct[count - 1] != *read) distinct[count++] = *read;
    }
    if (count > READS_MAX) {
        distinct[0] = weir_read_of(&(weir_quad){0}, 0);
        count = 1;
    }
    bool is_same = count == dossier->reliances.count;
    for (size_t i = 0; is_same && i < count; i++) {
        is_same = dossier->reliances.items[i].read == distinct[i];
    }
    if (is_same) return;

    WEIR_EACH (old, &dossier->reliances) detach(monitors, old);
    free(dossier->reliances.items);
    dossier->reliances.items = count ? weir_allocate_zeroed(count, sizeof(reliance)) : NULL;
    dossier->reliances.count = count;
    for (size_t i = 0; i < count; i++) {
        dossier->reliances.items[i] = (reliance){.read = distinct[i], .dossier = dossier};
        attach(monitors, &dossier->reliances.items[i]);
    }
}

void weir_monitors_prompt_readers(weir_monitors *monitors, const weir_quad *triple, bool is_added)
{
    weir_news *news = NULL;
    for (weir_places places = 0; places <= WEIR_SPO; places++) {
        if (monitors->reliance_counts[places] == 0) continue;
        const weir_read read = weir_read_of(triple, places);
        for (reliance *each; (each = first_for(monitors, read));) {
            weir_dossier *dossier = each->dossier;
            if (!news && !dossier->prompt) {
                news = WEIR_ARENA_NEW(&monitors->news, weir_news);
                news->is_added = is_added;
                for (size_t place = 0; place < 3; place++) {
                    news->triple.at[place] = weir_term_copy(&monitors->news, triple->at[place]);
                }
            }
            weir_dossier_prompt(monitors, dossier, WEIR_BY_KNOWLEDGE, news);
            /* Its review will read afresh, and the rest of a large change need not pass it again.
             */
            weir_dossier_rely(monitors, dossier, &(weir_reads){0});
        }
    }
}
