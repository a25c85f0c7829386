#include "cli/demo_folder.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/embedded.h"

static weir_status fail_at(const char *path, weir_error *error)
{
    return weir_fail(error, WEIR_IO_FAILED, "cannot write %s: %s", path, strerror(errno));
}

weir_status weir_temporary_folder(weir_arena *arena, const char **folder, weir_error *error)
{
    const char *parent = getenv("TMPDIR");
    weir_buffer path = {.arena = arena};
    weir_put_format(&path, "%s/weir-demo-XXXXXX", parent && *parent ? parent : "/tmp");
    *folder = mkdtemp(path.data);
    return *folder ? WEIR_OK : fail_at(path.data, error);
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)file, (void)kind, (void)place;
    return remove(path);
}

void weir_remove_folder(const char *folder)
{
    enum { OPEN_FOLDERS_MAX = 4 };
    nftw(folder, remove_entry, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS);
}

static bool make_folder(const char *path)
{
    return mkdir(path, S_IRWXU | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH) == 0 || errno == EEXIST;
}

/* A config that someone else has left there is not run unasked. */
static weir_status choose_folder(weir_arena *arena, const char *example, const char **folder,
                                 weir_error *error)
{
    struct stat found;
    *folder = weir_arena_format(arena, "weir-demo-%s", example).data;
    const bool is_own = make_folder(*folder) && lstat(*folder, &found) == 0 &&
                        S_ISDIR(found.st_mode) && found.st_uid == geteuid();
    return is_own ? WEIR_OK : weir_temporary_folder(arena, folder, error);
}

static weir_status write_unless_there(const char *path, weir_slice text, weir_error *error)
{
    FILE *file = fopen(path, "wx");
    if (!file) return errno == EEXIST ? WEIR_OK : fail_at(path, error);
    const bool is_written = fwrite(text.data, text.length, 1, file) == 1;
    if (fclose(file) == 0 && is_written) return WEIR_OK;
    const weir_status status = fail_at(path, error);
    remove(path);
    return status;
}

weir_status weir_demo_folder_fill(weir_arena *arena, const char *example, const char **folder,
                                  weir_error *error)
{
    if (!*folder) WEIR_TRY(choose_folder(arena, example, folder, error));
    if (!make_folder(*folder)) return fail_at(*folder, error);
    const weir_slice source = weir_arena_format(arena, "examples/%s", example);
    for (const weir_embedded_file *file = weir_embedded_files; file->name; file++) {
        if (!weir_slice_is(source, file->folder)) continue;
        WEIR_TRY(write_unless_there(weir_arena_format(arena, "%s/%s", *folder, file->name).data,
                                    file->text, error));
    }
    return WEIR_OK;
}
