#include "store/snapshot_file.h"

#include "store/files.h"

weir_status weir_snapshot_file_load(weir_disk *disk, weir_engine *engine, weir_snapshot_file *file,
                                    weir_error *error)
{
    weir_buffer room = {0};
    weir_head head;
    weir_status status =
        weir_head_read(disk, WEIR_SNAPSHOT_NAME, WEIR_SNAPSHOT_FILE, &room, &head, error);
    *file = (weir_snapshot_file){1, head.file_size};
    if (status == WEIR_OK) {
        weir_decoder in = {.rest = head.content};
        file->segment = weir_decode_count(&in);
        status = weir_engine_load(engine, in.rest, error);
        if (status != WEIR_OK) weir_error_prefix(error, "%s/" WEIR_SNAPSHOT_NAME, disk->path);
    } else if (status == WEIR_NOT_FOUND) {
        status = WEIR_OK;
    }
    weir_buffer_free(&room);
    return status;
}

weir_status weir_snapshot_file_save(weir_disk *disk, const weir_engine *engine, uint64_t segment,
                                    weir_snapshot_file *file, weir_error *error)
{
    weir_buffer bytes = {0};
    weir_head_begin(&bytes, WEIR_SNAPSHOT_FILE);
    weir_encode_count(&bytes, segment);
    weir_engine_save(engine, &bytes);
    weir_head_end(&bytes);
    const weir_status status =
        weir_file_replace(disk, WEIR_SNAPSHOT_NAME, weir_buffer_slice(&bytes), error);
    if (status == WEIR_OK) *file = (weir_snapshot_file){segment, bytes.length};
    weir_buffer_free(&bytes);
    return status;
}
