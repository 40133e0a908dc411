# Runs Postgres until every Vibeproof process that uses it has ended, however it ended.
# Each of them holds the pipe on stdin open. Arguments: the cluster's folder, the socket's folder, and the command.
folder=$1 socket=$2
shift 2
exec 3<&0
"$@" </dev/null 3<&- &
postgres=$!
{ read -r _ <&3; rm -f "$folder/socket-folder"; kill -INT $postgres; } &
watcher=$!
wait $postgres
kill $watcher 2>/dev/null
rm -rf "$socket"
