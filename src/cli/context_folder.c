#include "cli/context_folder.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/input.h"

#define EXTENSION ".context"

/* NULL if there is nowhere for it. */
static const char *folder_path(weir_arena *arena)
{
    static const char *const places[][2] = {{"WEIR_CONTEXTS", ""},
                                            {"XDG_DATA_HOME", "/weir/contexts"},
                                            {"HOME", "/.local/share/weir/contexts"}};
    for (size_t i = 0; i < WEIR_COUNT(places); i++) {
        const char *start = getenv(places[i][0]);
        if (start && *start) return weir_arena_format(arena, "%s%s", start, places[i][1]).data;
    }
    return NULL;
}

static weir_status read_saved(weir_arena *arena, const char *path, weir_contexts *contexts,
                              weir_error *error)
{
    weir_context_document document = {0};
    WEIR_TRY(weir_read_file(arena, path, &document.text, error));
    document.url = weir_slice_split(&document.text, '\n');
    if (weir_context_check(document, error) != WEIR_OK) {
        return weir_fail(error, WEIR_DAMAGED,
                         "%s is damaged; delete it, and add that context again", path);
    }
    weir_contexts_set(contexts, document);
    return WEIR_OK;
}

weir_status weir_context_folder_read(weir_contexts *contexts, weir_error *error)
{
    weir_arena arena = {0};
    const char *path = folder_path(&arena);
    DIR *folder = path ? opendir(path) : NULL;
    weir_status status = WEIR_OK;
    for (const struct dirent *entry; folder && status == WEIR_OK && (entry = readdir(folder));) {
        if (!weir_slice_ends_with(weir_slice_of(entry->d_name), WEIR_SLICE(EXTENSION))) continue;
        status = read_saved(&arena, weir_arena_format(&arena, "%s/%s", path, entry->d_name).data,
                            contexts, error);
    }
    if (folder) closedir(folder);
    weir_arena_free(&arena);
    return status;
}

static void make_folders(weir_arena *arena, const char *path)
{
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        mkdir(weir_arena_copy(arena, weir_slice_between(path, slash)).data, 0777);
    }
}

/* By way of another name, so that no reader meets half of it. */
static bool save(weir_arena *arena, const char *path, weir_context_document document)
{
    const char *draft = weir_arena_format(arena, "%s.%d", path, getpid()).data;
    make_folders(arena, path);
    FILE *file = fopen(draft, "we");
    if (!file) return false;
    fprintf(file, "%.*s\n", (int)document.url.length, document.url.data);
    const bool is_written = fwrite(document.text.data, document.text.length, 1, file) == 1 &&
                            fflush(file) == 0 && fsync(fileno(file)) == 0;
    return fclose(file) == 0 && is_written && rename(draft, path) == 0;
}

weir_status weir_context_folder_write(weir_context_document document, weir_error *error)
{
    weir_arena arena = {0};
    const char *folder = folder_path(&arena);
    if (!folder) {
        return weir_fail(error, WEIR_IO_FAILED,
                         "there is no home folder to keep contexts in; set WEIR_CONTEXTS");
    }
    const weir_digest name = weir_digest_of(document.url);
    const char *path = weir_arena_format(&arena, "%s/%016" PRIx64 "%016" PRIx64 EXTENSION, folder,
                                         name.high, name.low)
                           .data;
    weir_status status = WEIR_OK;
    if (document.text.length ? !save(&arena, path, document) : unlink(path) != 0) {
        status = !document.text.length && errno == ENOENT
                     ? weir_fail(error, WEIR_NOT_FOUND, "there is no context `%.*s`",
                                 WEIR_SHOW(document.url))
                     : weir_fail(error, WEIR_IO_FAILED, "cannot write in %s: %s", folder,
                                 strerror(errno));
    }
    weir_arena_free(&arena);
    return status;
}
