/* weir backup, restore and verify. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "cli/client.h"
#include "cli/config.h"
#include "store/archive.h"
#include "store/files.h"
#include "store/restore.h"
#include "store/verify.h"

/* ---- A backup or a data folder, to be read */

typedef struct {
    weir_disk *folder, *archive; /* The latter is NULL unless it is a backup, in the former. */
} origin;

static weir_disk *disk_of(const origin *self)
{
    return self->archive ? self->archive : self->folder;
}

static weir_status visit_holder(weir_arena *arena, const char *path, weir_disk **folder,
                                const char **name, weir_error *error)
{
    const char *slash = strrchr(path, '/');
    *name = slash ? slash + 1 : path;
    return weir_folder_visit(
        slash ? weir_arena_copy(arena, weir_slice_between(path, slash + (slash == path))).data
              : ".",
        folder, error);
}

static weir_status open_origin(weir_arena *arena, const char *path, origin *self, weir_error *error)
{
    struct stat file;
    const char *name;
    *self = (origin){0};
    if (stat(path, &file) != 0 || !S_ISDIR(file.st_mode)) {
        WEIR_TRY(visit_holder(arena, path, &self->folder, &name, error));
        return weir_archive_open(self->folder, name, path, &self->archive, error);
    }
    const weir_status status = weir_folder_open(path, &self->folder, error);
    if (status != WEIR_CONFLICT) return status;
    return weir_fail(error, status,
                     "a broker is using %s; stop it, or use `weir backup`, which verifies too",
                     path);
}

static void close_origin(const origin *self)
{
    weir_archive_close(self->archive);
    weir_folder_close(self->folder);
}

static void report_fault(void *context, const weir_error *fault)
{
    (void)context;
    weir_report(NULL, fault, WEIR_EXIT_FAILED);
}

/* Fails with WEIR_DAMAGED if it has reported any faults. */
static weir_status audit(weir_disk *disk, weir_audit *findings, weir_error *error)
{
    *findings = (weir_audit){.report = report_fault};
    WEIR_TRY(weir_verify(disk, findings, error));
    if (!findings->fault_count) return WEIR_OK;
    return weir_fail(error, WEIR_DAMAGED, "%s has %" PRIu64 " fault%s", disk->path,
                     findings->fault_count, findings->fault_count == 1 ? "" : "s");
}

static int conclude(weir_status status, const weir_error *error, const char *path,
                    const char *verdict, const weir_audit *findings)
{
    if (status != WEIR_OK) return weir_report(NULL, error, WEIR_EXIT_FAILED);
    weir_buffer time = {0};
    weir_put_time(&time, findings->clock - findings->clock % WEIR_SECOND);
    printf("%s is %s: %" PRIu64 " event%s in %" PRIu64 " file%s, as of %s.\n", path, verdict,
           findings->event_count, findings->event_count == 1 ? "" : "s", findings->file_count,
           findings->file_count == 1 ? "" : "s", weir_buffer_string(&time));
    weir_buffer_free(&time);
    return WEIR_EXIT_OK;
}

/* ---- verify */

static int verify(weir_arguments *arguments)
{
    const char *path =
        arguments->operands.count ? arguments->operands.items[0].data : WEIR_DEFAULT_DATA;
    origin from;
    weir_audit findings;
    weir_error error;
    weir_status status = open_origin(&arguments->arena, path, &from, &error);
    if (status == WEIR_OK) status = audit(disk_of(&from), &findings, &error);
    close_origin(&from);
    return conclude(status, &error, path, "sound", &findings);
}

const weir_command weir_verify_command = {
    .name = "verify",
    .operands = "[FILE|DIR]",
    .summary = "Check every byte of a backup, or of a data folder that is not in use",
    .example = "weir verify weir.tar",
    .flags = (const weir_flag[]){{0}},
    .most_operands = 1,
    .run = verify,
};

/* ---- restore */

static weir_status restore_from(weir_disk *from, const char *data, bool is_forced,
                                weir_audit *findings, weir_error *error)
{
    weir_status status = audit(from, findings, error);
    if (status == WEIR_DAMAGED && findings->fault_count && !is_forced) {
        weir_error_prefix(error, "nothing is restored without --force");
    }
    if (status != WEIR_OK && !(is_forced && findings->fault_count)) return status;
    weir_disk *to;
    WEIR_TRY(weir_folder_open(data, &to, error));
    status = weir_restore(from, to, weir_wall_clock(), error);
    weir_folder_close(to);
    return status;
}

static bool is_one_file(const char *path, const char *other)
{
    struct stat a;
    struct stat b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static int restore(weir_arguments *arguments)
{
    const char *data = weir_flag_value(arguments, "data");
    if (!data) data = WEIR_DEFAULT_DATA;
    const char *path = arguments->operands.items[0].data;
    if (is_one_file(path, data)) {
        return weir_usage_error(
            arguments, "`%s` cannot be restored onto itself; name a new folder with --data", path);
    }
    origin from;
    weir_audit findings = {0};
    weir_error error;
    weir_status status = open_origin(&arguments->arena, path, &from, &error);
    if (status == WEIR_OK) {
        status = restore_from(disk_of(&from), data, weir_flag_value(arguments, "force"), &findings,
                              &error);
    }
    close_origin(&from);
    return conclude(status, &error, data,
                    findings.fault_count ? "restored, with damage, and at least this much"
                                         : "restored",
                    &findings);
}

const weir_command weir_restore_command = {
    .name = "restore",
    .operands = "FILE|DIR",
    .summary = "Make a new data folder of a backup, or of a copy of one",
    .example = "weir restore weir.tar --data restored",
    .flags =
        (const weir_flag[]){
            {"data", "DIR", "the folder to make (default ./" WEIR_DEFAULT_DATA ")", 0, false},
            {"force", NULL, "go on despite damage, unless a start needs what is damaged", 0, false},
            {0},
        },
    .least_operands = 1,
    .most_operands = 1,
    .run = restore,
};

/* ---- backup */

typedef struct {
    weir_disk *folder;
    const char *draft;
    int file, failure;
    uint64_t size;
} download;

static bool write_down(void *context, weir_buffer *reply)
{
    download *self = context;
    self->failure =
        self->folder->write(self->folder, self->file, self->size, weir_buffer_slice(reply));
    self->size += reply->length;
    reply->length = 0;
    return !self->failure;
}

static weir_status fetch(download *self, const char *url, weir_error *error)
{
    weir_disk *folder = self->folder;
    WEIR_TRY(weir_disk_check(
        folder, folder->open(folder, self->draft, WEIR_OPEN_CREATE, &self->file, &self->size),
        "write", self->draft, error));
    weir_client client = weir_client_open(url);
    const weir_status status = weir_client_call(
        &client,
        &(weir_call_options){
            .method = "GET", .path = "/backup", .receive = write_down, .context = self},
        error);
    weir_client_close(&client);
    if (!self->failure) self->failure = folder->sync(folder, self->file);
    folder->close(folder, self->file);
    WEIR_TRY(status);
    return weir_disk_check(folder, self->failure, "write", self->draft, error);
}

static weir_status move(weir_disk *folder, const char *from, const char *to, weir_error *error)
{
    int failure = folder->rename(folder, from, to);
    if (!failure) failure = folder->sync_folder(folder);
    return weir_disk_check(folder, failure, "write", to, error);
}

static weir_status check_not_data(weir_disk *folder, const char *name, weir_error *error)
{
    weir_store_files files;
    weir_status status = weir_list_store_files(folder, &files, error);
    WEIR_EACH (file, &files) {
        if (strcmp(file->name.text, name) != 0) continue;
        status = weir_fail(error, WEIR_CONFLICT,
                           "%s/%s is named as a broker's own file; choose another name",
                           folder->path, name);
    }
    free(files.items);
    return status;
}

/* An earlier backup of that name gives way only to one that is sound. */
static weir_status back_up(weir_arguments *arguments, weir_disk *folder, const char *name,
                           weir_audit *findings, weir_error *error)
{
    weir_arena *arena = &arguments->arena;
    const char *path = arguments->operands.items[0].data;
    download self = {.folder = folder,
                     .draft = weir_arena_format(arena, "%s.unfinished", name).data};
    weir_disk *archive = NULL;
    weir_status status = fetch(&self, weir_flag_value(arguments, "url"), error);
    if (status == WEIR_OK) status = weir_archive_open(folder, self.draft, path, &archive, error);
    if (status == WEIR_OK) status = audit(archive, findings, error);
    weir_archive_close(archive);
    if (status == WEIR_OK) status = move(folder, self.draft, name, error);
    if (findings->fault_count) {
        WEIR_TRY(
            move(folder, self.draft, weir_arena_format(arena, "%s.damaged", name).data, error));
        return weir_fail(error, WEIR_DAMAGED,
                         "the broker's data is damaged, so the backup is kept as %s.damaged", path);
    }
    if (status != WEIR_OK) folder->remove(folder, self.draft);
    return status;
}

static int backup(weir_arguments *arguments)
{
    const char *path = arguments->operands.items[0].data;
    struct stat file;
    if (strcmp(path, "-") == 0 || (stat(path, &file) == 0 && !S_ISREG(file.st_mode))) {
        return weir_usage_error(arguments, "a backup is one plain file, and `%s` is none", path);
    }
    weir_disk *folder;
    const char *name;
    weir_audit findings = {0};
    weir_error error;
    weir_status status = visit_holder(&arguments->arena, path, &folder, &name, &error);
    if (status == WEIR_OK) status = check_not_data(folder, name, &error);
    if (status == WEIR_OK) status = back_up(arguments, folder, name, &findings, &error);
    weir_folder_close(folder);
    return conclude(status, &error, path, "written and sound", &findings);
}

const weir_command weir_backup_command = {
    .name = "backup",
    .operands = "FILE",
    .summary = "Copy all of a running broker's data into one file, and verify that",
    .example = "weir backup weir.tar",
    .flags = (const weir_flag[]){WEIR_URL_FLAG, {0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = backup,
};
