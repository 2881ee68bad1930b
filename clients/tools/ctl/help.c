/* --help, the manual page and the words that bash completes, all from the table of commands. */
#include "clients/tools/ctl/commands.h"
#include "clients/tools/ctl/session.h"

#include <stdio.h>

#define LINE_WIDTH 92
#define OPTION_WIDTH 26

static const char summary[] = "watch a collided daemon and question its history";

static const char *const conventions[] = {
    "A WORLD is a name, or the path of a world file, which needs no daemon. It can be left out "
    "if the daemon has only one.",
    "A BODY is an id or a tag. A MOMENT is a tick, first, last, a time such as 14:03:22 or "
    "\"2026-03-01 14:03\", or \"5m ago\".",
};

static const char exit_statuses[] =
    "0 on success. 1 on a failure or refusal, and when verify or diff finds a difference. "
    "2 for a mistake in the command line.";

typedef struct short_text {
    char text[128];
} short_text;

static short_text usage_of(const ctl_command *command)
{
    short_text usage;
    bool has_operands = command->operands && *command->operands;
    snprintf(usage.text, sizeof usage.text, "%s%s%s%s", command->name,
             command->traits & CTL_WORLD ? " [WORLD]" : "", has_operands ? " " : "",
             has_operands ? command->operands : "");
    return usage;
}

static short_text spelling_of(const ctl_option *option)
{
    short_text spelling;
    char letter[8] = "";
    if (option_letter(option))
        snprintf(letter, sizeof letter, "-%c, ", option_letter(option));
    snprintf(spelling.text, sizeof spelling.text, "%s--%s%s%s", letter, option->name,
             option->value ? " " : "", option->value ? option->value : "");
    return spelling;
}

/* The cursor is at column `indent` already. */
static void print_wrapped(const char *text, int indent)
{
    for (int column = indent; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > LINE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
    }
    putchar('\n');
}

static void print_overview(void)
{
    printf("Usage: collidectl COMMAND [WORLD] [ARGUMENTS] [OPTIONS]\n");
    for (const command_row *row = command_table; row->heading || row->command; row++) {
        if (row->heading)
            printf("\n%s\n", row->heading);
        else
            printf("  %-10s%s\n", row->command->name, row->command->summary);
    }
    putchar('\n');
    for (size_t i = 0; i < COUNT_OF(conventions); i++)
        print_wrapped(conventions[i], 0);
    puts("\nRun 'collidectl COMMAND --help' for its options and an example.");
}

void print_help(const ctl_command *command)
{
    if (!command) {
        print_overview();
        return;
    }
    printf("Usage: collidectl %s [OPTIONS]\n\n%s.\n", usage_of(command).text, command->summary);
    if (command->details) {
        putchar('\n');
        print_wrapped(command->details, 0);
    }
    for (size_t i = 0; command_option(command, i); i++) {
        const ctl_option *option = command_option(command, i);
        printf("%s  %-*s ", i ? "" : "\nOptions\n", OPTION_WIDTH - 3, spelling_of(option).text);
        print_wrapped(option->help, OPTION_WIDTH);
    }
    if (command->example)
        printf("\nExample\n  collidectl %s\n", command->example);
}

/* ---- The manual page ---- */

static void print_roff(const char *before, const char *text, const char *after)
{
    printf("%s\\&", before);
    for (; *text; text++) {
        if (*text == '\\' || *text == '-' || *text == '\'')
            fputs(*text == '\\' ? "\\e" : *text == '-' ? "\\-" : "\\(aq", stdout);
        else
            putchar(*text);
    }
    printf("%s\n", after);
}

static void print_roff_options(const ctl_option *options)
{
    for (; options && options->name; options++) {
        print_roff(".TP\n\\fB", spelling_of(options).text, "\\fR");
        print_roff("", options->help, ".");
    }
}

static void print_roff_command(const ctl_command *command)
{
    print_roff(".SS ", usage_of(command).text, "");
    print_roff("", command->summary, ".");
    if (command->details)
        print_roff("", command->details, "");
    print_roff_options(command->options);
    const char *before = ".PP\nIt also takes:\n";
    for (const option_group *group = option_groups; group->options; group++) {
        for (const ctl_option *option = group->options;
             command->traits & group->trait && option->name; option++) {
            print_roff(before, "--", "\\c");
            print_roff("", option->name, "");
            before = "";
        }
    }
    if (command->example)
        print_roff(".PP\n.EX\ncollidectl ", command->example, "\n.EE");
}

static void print_manual(void)
{
    puts(".TH COLLIDECTL 1 \"\" \"collided " COLLIDE_VERSION "\"\n.nh\n.ad l");
    print_roff(".SH NAME\ncollidectl \\- ", summary, "");
    puts(".SH SYNOPSIS\n.B collidectl\nCOMMAND [WORLD] [ARGUMENTS] [OPTIONS]\n.SH DESCRIPTION");
    for (size_t i = 0; i < COUNT_OF(conventions); i++)
        print_roff(i ? ".PP\n" : "", conventions[i], "");
    puts(".SH SHARED OPTIONS");
    for (const option_group *group = option_groups; group->options; group++)
        print_roff_options(group->options);
    puts(".SH COMMANDS");
    for (const command_row *row = command_table; row->heading || row->command; row++)
        if (row->command)
            print_roff_command(row->command);
    print_roff(".SH EXIT STATUS\n", exit_statuses, "");
    puts(".SH SEE ALSO\n.BR collided (1)");
}

static void print_words(const ctl_command *command)
{
    for (const command_row *row = command_table; !command && (row->heading || row->command); row++)
        if (row->command)
            puts(row->command->name);
    static const ctl_command before_any = {.traits = CTL_READS};
    command = command ? command : &before_any;
    for (size_t i = 0; command_option(command, i); i++) {
        const ctl_option *option = command_option(command, i);
        printf("--%s %s\n", option->name, option->value ? option->value : "");
    }
    puts("--help ");
}

static bool run_help(ctl *c)
{
    const char *name = ctl_operand(c, 0);
    const ctl_command *command = name ? find_command(c, name) : NULL;
    if (name && !command)
        return false;
    if (ctl_switch(c, "man"))
        print_manual();
    else if (ctl_switch(c, "words"))
        print_words(command);
    else
        print_help(command);
    return true;
}

const ctl_command help_command = {
    .name = "help",
    .operands = "[COMMAND]",
    .summary = "Describe a command",
    .example = "help explain",
    .options = (const ctl_option[]){{"man", NULL, "Print the manual page, in roff"},
                                    {"words", NULL, "Print the words that a shell can complete"},
                                    {0}},
    .run = run_help,
};
