#include "syntax/yaml.h"

#include <yaml.h>

#include "base/text.h"
#include "syntax/json.h"
#include "syntax/scanner.h"

enum { DEPTH_MAX = 32 };

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    weir_arena *arena;
    weir_error *error;
    weir_slice unread; /* From the start of line `line`, to find the indentation of blocks. */
    size_t line;
} loader;

static weir_position position_of(yaml_mark_t mark)
{
    return (weir_position){(uint32_t)mark.line + 1, (uint32_t)mark.column + 1};
}

static weir_status fail_here(loader *self, const char *message)
{
    return weir_fail_at(self->error, position_of(self->event.start_mark), WEIR_BAD_INPUT, "%s",
                        message);
}

static weir_status advance(loader *self)
{
    yaml_event_delete(&self->event);
    if (yaml_parser_parse(&self->parser, &self->event)) return WEIR_OK;
    const yaml_parser_t *parser = &self->parser;
    return weir_fail_at(self->error, position_of(parser->problem_mark), WEIR_BAD_INPUT,
                        "%s%s%s; check the indentation, and quote text that holds : # { [ or ,",
                        parser->problem ? parser->problem : "unreadable YAML",
                        parser->context ? " " : "", parser->context ? parser->context : "");
}

/* Where the text of a `|` or `>` block begins: on the next line, after the indentation. */
static weir_position block_start(loader *self, const weir_tree *block)
{
    for (; self->line < block->position.line; self->line++) weir_slice_split(&self->unread, '\n');
    weir_slice lines = self->unread;
    weir_slice line = {0};
    while (lines.length && !weir_slice_trim(line).length) line = weir_slice_split(&lines, '\n');
    uint32_t indent = 0;
    while (indent < line.length && line.data[indent] == ' ') indent++;
    return (weir_position){block->position.line + 1, indent + 1};
}

static weir_tree_kind kind_of_plain(weir_slice text)
{
    if (text.length == 0 || weir_slice_is(text, "~") || weir_slice_is(text, "null")) {
        return WEIR_TREE_NULL;
    }
    if (weir_slice_is(text, "true") || weir_slice_is(text, "false")) return WEIR_TREE_BOOLEAN;
    return weir_json_is_number(text) ? WEIR_TREE_NUMBER : WEIR_TREE_STRING;
}

static weir_status load_scalar(loader *self, weir_tree *tree)
{
    const yaml_event_t *event = &self->event;
    if (event->data.scalar.tag) {
        return fail_here(self, "YAML takes a leading `!` for a tag; put this text in quotes");
    }
    const weir_slice text = {(const char *)event->data.scalar.value, event->data.scalar.length};
    tree->text = weir_arena_copy(self->arena, text);
    tree->kind = WEIR_TREE_STRING;
    switch (event->data.scalar.style) {
    case YAML_PLAIN_SCALAR_STYLE: tree->kind = kind_of_plain(text); break;
    case YAML_LITERAL_SCALAR_STYLE:
    case YAML_FOLDED_SCALAR_STYLE: tree->text_position = block_start(self, tree); break;
    default: tree->text_position.column++; break;
    }
    return WEIR_OK;
}

/* Loads the node whose first event is the current one. */
static weir_status load(loader *self, weir_tree *tree, size_t depth)
{
    const yaml_event_type_t type = self->event.type;
    tree->position = tree->text_position = position_of(self->event.start_mark);
    if (type == YAML_SCALAR_EVENT) return load_scalar(self, tree);
    if (type == YAML_ALIAS_EVENT) {
        return fail_here(self, "YAML takes a leading `*` for an alias, which weir does not "
                               "support; write the value out, or put this text in quotes");
    }
    if (depth == DEPTH_MAX) return fail_here(self, "this is nested too deeply for a config");

    tree->kind = type == YAML_MAPPING_START_EVENT ? WEIR_TREE_MAP : WEIR_TREE_LIST;
    for (weir_tree **link = &tree->first;; link = &(*link)->next) {
        WEIR_TRY(advance(self));
        if (self->event.type == YAML_MAPPING_END_EVENT ||
            self->event.type == YAML_SEQUENCE_END_EVENT) {
            return WEIR_OK;
        }
        *link = WEIR_ARENA_NEW(self->arena, weir_tree);
        if (tree->kind == WEIR_TREE_MAP) {
            if (self->event.type != YAML_SCALAR_EVENT) return fail_here(self, "expected a name");
            weir_tree name = {0};
            WEIR_TRY(load(self, &name, depth));
            (*link)->name = name.text;
            (*link)->name_position = name.position;
            WEIR_TRY(advance(self));
        }
        WEIR_TRY(load(self, *link, depth + 1));
    }
}

static weir_status load_document(loader *self, weir_tree *tree)
{
    WEIR_TRY(advance(self)); /* The start of the stream */
    WEIR_TRY(advance(self));
    if (self->event.type == YAML_STREAM_END_EVENT) return WEIR_OK;
    WEIR_TRY(advance(self));
    WEIR_TRY(load(self, tree, 0));
    WEIR_TRY(advance(self)); /* The end of the document */
    WEIR_TRY(advance(self));
    if (self->event.type == YAML_STREAM_END_EVENT) return WEIR_OK;
    return fail_here(self, "a second document starts here; keep to one");
}

weir_status weir_yaml_parse(weir_arena *arena, weir_slice text, weir_tree **tree, weir_error *error)
{
    text = weir_skip_bom(text);
    WEIR_TRY(weir_check_utf8(text, (weir_position){1, 1}, error));

    /* libyaml reads most JSON, but not surrogate pairs or tabs. */
    weir_limits limits = WEIR_DOCUMENT_LIMITS;
    limits.nesting = DEPTH_MAX;
    weir_reading as_json = {.arena = arena, .limits = &limits, .error = error};
    if (weir_json_parse(&as_json, text, tree) == WEIR_OK) return WEIR_OK;

    loader self = {.arena = arena, .error = error, .unread = text};
    weir_allocated(yaml_parser_initialize(&self.parser) ? &self : NULL);
    yaml_parser_set_input_string(&self.parser, (const uint8_t *)(text.data ? text.data : ""),
                                 text.length);
    *tree = WEIR_ARENA_NEW(arena, weir_tree);
    (*tree)->position = (weir_position){1, 1};
    const weir_status status = load_document(&self, *tree);
    yaml_event_delete(&self.event);
    yaml_parser_delete(&self.parser);
    return status;
}
