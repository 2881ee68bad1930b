# Turns `collided --help` into its manual page, so that the two cannot disagree.
function roff(text) {
    gsub(/-/, "\\-", text)
    return "\\&" text
}

NR == 1 { synopsis = $3 " " $4; next }
NR == 2 {
    print ".TH COLLIDED 1 \"\" \"" version "\"\n.nh\n.ad l"
    print ".SH NAME\ncollided \\- 2D collision service for game servers"
    print ".SH SYNOPSIS\n.B collided\n" roff(synopsis) "\n.SH DESCRIPTION"
}
/^Options:/ { print ".SH OPTIONS"; next }
/^  -/ {
    flag = $1 ($2 ~ /^[A-Z:]+$/ && substr($0, length($1) + 4, 1) != " " ? " " $2 : "")
    text = substr($0, length(flag) + 3)
    sub(/^ +/, "", text)
    print ".TP\n\\fB" roff(flag) "\\fR\n" roff(text)
    next
}
/^$/ { parted = 1; next }
{
    if (parted && !described++)
        print ".SH ENVIRONMENT"
    sub(/^ +/, "")
    print roff($0)
}
END { print ".SH SEE ALSO\n.BR collidectl (1)" }
