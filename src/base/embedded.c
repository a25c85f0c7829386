#include "base/embedded.h"

const weir_embedded_file *weir_embedded_find(const char *folder, weir_slice name)
{
    for (const weir_embedded_file *file = weir_embedded_files; file->name; file++) {
        if (strcmp(file->folder, folder) == 0 && weir_slice_is(name, file->name)) return file;
    }
    return NULL;
}
