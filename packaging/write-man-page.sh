#!/usr/bin/env bash
# Usage: write-man-page.sh PROGRAM PAGE. Makes the page from the program's own help texts.
set -euo pipefail
program=$1 page=$2

# Help text to roff: an option becomes a tagged paragraph, and another indented line stays a line.
to_roff() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" -e 's/`/\\(ga/g' | awk '
        match($0, /^  (\\-[A-Za-z0-9],|   ) \\-\\-[^ ]+ [^ ]*/) {
            tag = substr($0, 1, RLENGTH)
            text = substr($0, RLENGTH + 1)
            sub(/^ +/, "", tag)
            sub(/^ +/, "", text)
            match(tag, / [^ ]*$/)
            print ".TP\n\\fB" substr(tag, 1, RSTART - 1) "\\fI" substr(tag, RSTART) "\\fR\n\\&" text
            next
        }
        /^Usage: / { print "\\fB" substr($0, 8) "\\fR"; next }
        /^$/ { print ".PP"; next }
        /^ / { print ".br\n\\&" $0 "\n.br"; next }
        { print "\\&" $0 }'
}

write_page() {
    local help name summary
    help=$("$program" --help)
    cat <<EOF
.TH NCCL-HARNESS 1 "" "$("$program" --version)" "User Commands"
.nh
.ad l
.SH NAME
nccl\\-harness \\- check that NCCL on a set of GPU nodes is correct and as fast as before
.SH SYNOPSIS
$(head -n 1 <<<"$help" | to_roff)
.SH DESCRIPTION
$(sed '1,/^Commands:/d; /^  /d; /^$/d' <<<"$help" | to_roff)
.SH COMMANDS
EOF
    while read -r name summary; do
        echo ".SS $name"
        printf '%s.\n\n' "${summary^}" | to_roff
        "$program" "$name" --help </dev/null | to_roff
    done < <(grep '^  [a-z]' <<<"$help")
    echo ".SH CASES"
    # In the shape of options, which gives them the same layout.
    "$program" list | sed 's/^\([^ ]*\) */      --\1  /' | to_roff | sed 's/^\\fB\\-\\-/\\fB/'
    cat <<'EOF'
.SH SEE ALSO
.BR mpirun (1).
The manual is in \fIshare/doc/nccl\-harness\fR, under the prefix of the installation.
EOF
}

mkdir -p "$(dirname "$page")"
write_page >"$page.part"
mv "$page.part" "$page"
