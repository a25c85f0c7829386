/* The route that gives a backup. */
#include <stdio.h>

#include "server/clustering.h"
#include "store/archive.h"

enum { BACKUPS_MAX = 4, BLOCK_SIZE = 256 << 10 };

static ssize_t on_writable(void *archiver, uint64_t position, char *room, size_t size)
{
    (void)position;
    weir_error error;
    if (weir_archiver_read(archiver, room, &size, &error) == WEIR_OK) return (ssize_t)size;
    fprintf(stderr, "weir: a backup has failed: %s\n", error.message);
    return MHD_CONTENT_READER_END_WITH_ERROR;
}

static void on_end(void *archiver)
{
    weir_archiver_close(archiver);
}

weir_status weir_handle_backup(weir_request *request)
{
    weir_store *store = request->server->options.store;
    weir_archiver *archiver;
    WEIR_TRY(weir_refuse_in_cluster(request, "backups, since all its data is in Kafka"));
    if (store->backup_count == BACKUPS_MAX) {
        weir_error_set(&request->error, WEIR_NOWHERE, WEIR_TOO_LARGE,
                       "%d backups are under way already; try again shortly", BACKUPS_MAX);
        weir_reply_problem(request, MHD_HTTP_TOO_MANY_REQUESTS);
        return WEIR_OK;
    }
    WEIR_TRY(weir_archiver_open(store, &archiver, &request->error));
    weir_reply_with(request, MHD_HTTP_OK, "application/x-tar",
                    MHD_create_response_from_callback(weir_archiver_size(archiver), BLOCK_SIZE,
                                                      on_writable, archiver, on_end));
    weir_reply_header(request, "Cache-Control", "no-store");
    return WEIR_OK;
}
