#!/bin/sh
# For events.command: posts the event on standard input, as JSON, to the URL in a file. The URL is
# often a secret, so it is neither in the settings nor on a command line, which every user can read.
#
#   [events]
#   command = /usr/local/share/clvitals/webhook/clvitals-webhook.sh /etc/clvitals/webhook-url
#
# With --text before the file, it posts {"text": "..."}, as the webhooks of Slack and Mattermost
# take it, and only when a reason is raised, changes its action or is cleared. That needs jq.
set -eu

if [ "${1-}" = --text ]; then
    shift
    body=$(jq -c 'select(.kind | IN("raised", "action_changed", "cleared"))
        | "\(.host): \(.device // "machine")\(if .serial then " (serial \(.serial))" else "" end):"
          + " \(.kind) \(.code), \(.status): \(.message)"
        | {text: (gsub("&"; "&amp;") | gsub("<"; "&lt;") | gsub(">"; "&gt;"))}')
    [ -n "$body" ] || exit 0
else
    body=$(cat)
fi
url=$(tr -d '[:space:]' <"${1:?give the file that has the URL}")

# A failure here makes clvitals try again.
printf '%s' "$body" | curl --silent --show-error --fail --globoff --output /dev/null \
    --header 'Content-Type: application/json' --data-binary @- --config /dev/fd/3 3<<END
url = "$url"
END
