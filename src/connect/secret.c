#include "connect/secret.h"

#include <errno.h>
#include <stdio.h>

#include "base/text.h"

enum { SECRET_SIZE_MAX = 16 << 10 };

weir_status weir_read_path(const weir_provenance *from, weir_tree *field, const char **path)
{
    weir_slice name;
    if (!field) return WEIR_OK;
    WEIR_TRY(weir_tree_text(field, &name, from->error));
    if (!from->folder) {
        return weir_tree_fail(field, from->error, "only the config file may name files");
    }
    field->kind = WEIR_TREE_STRING;
    field->text =
        weir_slice_starts_with(name, WEIR_SLICE("/"))
            ? weir_arena_copy(from->arena, name)
            : weir_arena_format(from->arena, "%s/%.*s", from->folder, (int)name.length, name.data);
    *path = field->text.data;
    return WEIR_OK;
}

weir_status weir_read_secret(const weir_provenance *from, weir_tree *field, weir_secret *secret)
{
    if (!field) return WEIR_OK;
    const weir_tree *variable = field->kind == WEIR_TREE_MAP ? weir_tree_get(field, "env") : NULL;
    weir_tree *file = field->kind == WEIR_TREE_MAP ? weir_tree_get(field, "file") : NULL;
    if ((!variable && !file) || field->first->next) {
        return weir_tree_fail(field, from->error,
                              "`%.*s` is a secret, and must not stand in a definition; write "
                              "{env: VARIABLE} or {file: PATH}",
                              WEIR_SHOW(field->name));
    }
    if (file) return weir_read_path(from, file, &secret->file);
    weir_slice name;
    WEIR_TRY(weir_tree_text(variable, &name, from->error));
    if (!from->folder && !weir_slice_starts_with(name, WEIR_SLICE(WEIR_LENT_SECRETS))) {
        return weir_tree_fail(variable, from->error,
                              "a definition made over HTTP may use only the variables whose names "
                              "start with " WEIR_LENT_SECRETS);
    }
    secret->variable = weir_arena_copy(from->arena, name).data;
    return WEIR_OK;
}

static weir_status read_file(const char *path, weir_arena *arena, weir_slice *value,
                             weir_error *error)
{
    char bytes[SECRET_SIZE_MAX];
    FILE *file = fopen(path, "re");
    const size_t length = file ? fread(bytes, 1, sizeof bytes, file) : 0;
    const int failure = !file || ferror(file) ? errno : length == sizeof bytes ? EFBIG : 0;
    if (file) fclose(file);
    if (failure) {
        return weir_fail(error, WEIR_BAD_INPUT, "cannot read the secret in %s: %s", path,
                         strerror(failure));
    }
    *value = weir_arena_copy(arena, (weir_slice){bytes, length});
    return WEIR_OK;
}

weir_status weir_secret_reveal(weir_secret secret, weir_arena *arena, weir_slice *value,
                               weir_error *error)
{
    *value = weir_slice_of(secret.variable ? getenv(secret.variable) : "");
    if (!weir_secret_is_given(secret)) return WEIR_OK;
    if (secret.file) WEIR_TRY(read_file(secret.file, arena, value, error));
    weir_slice line = weir_skip_bom(*value);
    while (line.length && weir_is_one_of(line.data[line.length - 1], "\r\n")) line.length--;
    *value = weir_arena_copy(arena, line);
    if (line.length && strcspn(value->data, "\r\n") == line.length) return WEIR_OK;
    return weir_fail(error, WEIR_BAD_INPUT, "the secret in the %s %s %s",
                     secret.file ? "file" : "variable", secret.file ? secret.file : secret.variable,
                     line.length   ? "must be one line of text"
                     : secret.file ? "is empty"
                                   : "is not set");
}
