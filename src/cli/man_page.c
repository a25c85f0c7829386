/* The man page, in roff. */
#include "cli/manual.h"

/* So that no text is taken for a request or an escape. */
static void put_text(weir_buffer *out, const char *text)
{
    weir_put_text(out, "\\&");
    for (; *text; text++) {
        switch (*text) {
        case '\\': weir_put_text(out, "\\e"); break;
        case '-': weir_put_text(out, "\\-"); break;
        case '\'': weir_put_text(out, "\\(aq"); break;
        case '`': weir_put_text(out, "\\(ga"); break;
        case '\n': weir_put_text(out, "\n\\&"); break;
        default: weir_put_char(out, *text);
        }
    }
}

static void put_flag(weir_buffer *out, const weir_flag *flag)
{
    weir_put_text(out, ".TP\n\\fB");
    if (flag->letter) weir_put_format(out, "\\-%c\\fR, \\fB", flag->letter);
    weir_put_text(out, "\\-\\-");
    put_text(out, flag->name);
    if (flag->value) {
        weir_put_text(out, " \\fI");
        put_text(out, flag->value);
    }
    weir_put_text(out, "\\fR\n");
    put_text(out, flag->help);
    weir_put_char(out, '\n');
}

static void put_command(weir_buffer *out, const weir_command *command)
{
    weir_put_text(out, ".SS \"weir ");
    put_text(out, command->name);
    weir_put_text(out, " [OPTIONS] ");
    put_text(out, command->operands);
    weir_put_text(out, "\"\n");
    put_text(out, command->summary);
    weir_put_text(out, ".\n");
    for (const weir_flag *flag = command->flags; flag->name; flag++) put_flag(out, flag);
    weir_put_text(out, ".PP\nExample:\n.RS\n");
    put_text(out, command->example);
    weir_put_text(out, "\n.RE\n");
}

void weir_put_man_page(weir_buffer *out)
{
    weir_put_text(
        out,
        ".TH WEIR 1 \"\" \"weir " WEIR_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
        ".SH NAME\nweir \\- " WEIR_TAGLINE "\n"
        ".SH SYNOPSIS\n.B weir\n.I COMMAND\n.RI [ OPTIONS ]\n"
        ".SH DESCRIPTION\n"
        "Devices publish JSON, CSV or RDF. weir keeps a durable log and a live knowledge graph, "
        "runs rules over windows, and tells each subscriber only what concerns it, by meaning, "
        "place and time.\nTo see it work, run\n.BR \"weir demo\" ,\n"
        "and open the address that it prints.\n"
        ".SH COMMANDS\n");
    for (const weir_command *const *each = weir_commands; *each; each++) put_command(out, *each);
    weir_put_text(
        out, ".SH ENVIRONMENT\n"
             ".TP\n.B WEIR_URL\nThe broker, for a command that is given no \\-\\-url.\n"
             ".TP\n.B WEIR_TOKEN\nThe token to send to it.\n"
             ".TP\n.B WEIR_CA_FILE\nThe certificates to trust for it, in place of the system's.\n"
             ".TP\n.B WEIR_CONTEXTS\nThe folder of saved JSON\\-LD contexts.\n"
             ".SH SIGNALS\n"
             "SIGINT and SIGTERM stop a broker cleanly. SIGHUP has it read its config again.\n"
             ".SH EXIT STATUS\n"
             "0; 1 for bad data or a failed operation; 2 for bad usage or a bad config.\n"
             ".SH SEE ALSO\n"
             "The manual, which starts at README.md in share/doc/weir, under /usr or wherever "
             "weir was installed.\n");
}
