/* Completion for shells. Where weir has no words to offer, the shell offers files. */
#include "cli/manual.h"

/* The words that its first operand may be, such as `add` and `rm`: those in small letters. */
static void put_choices(weir_buffer *out, const weir_command *command)
{
    const size_t start = out->length;
    for (weir_slice rest = weir_slice_of(command->operands); rest.length;) {
        const char *form = weir_slice_split(&rest, '|').data;
        form += strspn(form, " [");
        const weir_slice word = {form, strspn(form, "abcdefghijklmnopqrstuvwxyz")};
        if (word.length && out->length > start) weir_put_char(out, ' ');
        weir_put(out, word);
    }
}

void weir_put_bash_completion(weir_buffer *out)
{
    weir_put_text(out, "_weir() {\n"
                       "    local word=${COMP_WORDS[COMP_CWORD]} flags= choices= offered=\n"
                       "    case ${COMP_WORDS[1]} in\n");
    for (const weir_command *const *each = weir_commands; *each; each++) {
        weir_put_format(out, "    %s) flags='--help", (*each)->name);
        for (const weir_flag *flag = (*each)->flags; flag->name; flag++) {
            weir_put_format(out, " --%s", flag->name);
        }
        weir_put_text(out, "' choices='");
        put_choices(out, *each);
        weir_put_text(out, "' ;;\n");
    }
    weir_put_text(out, "    esac\n    if ((COMP_CWORD == 1)); then offered='--help --version");
    for (const weir_command *const *each = weir_commands; *each; each++) {
        weir_put_format(out, " %s", (*each)->name);
    }
    weir_put_text(out, "'\n"
                       "    elif [[ $word == -* ]]; then offered=$flags\n"
                       "    elif ((COMP_CWORD == 2)); then offered=$choices\n"
                       "    fi\n"
                       "    mapfile -t COMPREPLY < <(compgen -W \"$offered\" -- \"$word\")\n"
                       "}\n"
                       "complete -o default -F _weir weir\n");
}

/* Within single quotes, and a part of what _arguments or _describe reads. */
static void put_for_zsh(weir_buffer *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '\'') weir_put_text(out, "'\\'");
        if (strchr("[]:\\", *text)) weir_put_char(out, '\\');
        weir_put_char(out, *text);
    }
}

static void put_zsh_arguments(weir_buffer *out, const weir_command *command)
{
    weir_put_format(out, "%s) _arguments '--help[show how to use it]'", command->name);
    for (const weir_flag *flag = command->flags; flag->name; flag++) {
        weir_put_format(out, " \\\n    '%s--%s[", flag->may_repeat ? "*" : "", flag->name);
        put_for_zsh(out, flag->help);
        weir_put_text(out, flag->value ? "]:value:_files'" : "]'");
    }
    weir_buffer choices = {0};
    put_choices(&choices, command);
    if (choices.length) weir_put_format(out, " '1:what:(%s)'", weir_buffer_string(&choices));
    weir_put_text(out, " '*:file:_files' ;;\n");
    weir_buffer_free(&choices);
}

void weir_put_zsh_completion(weir_buffer *out)
{
    weir_put_text(out, "#compdef weir\nlocal -a names=(\n");
    for (const weir_command *const *each = weir_commands; *each; each++) {
        weir_put_format(out, "    '%s:", (*each)->name);
        put_for_zsh(out, (*each)->summary);
        weir_put_text(out, "'\n");
    }
    weir_put_text(out, ")\nif ((CURRENT == 2)); then\n    _describe command names\n    return\nfi\n"
                       "shift words\n((CURRENT--))\ncase $words[1] in\n");
    for (const weir_command *const *each = weir_commands; *each; each++) {
        put_zsh_arguments(out, *each);
    }
    weir_put_text(out, "esac\n");
}
