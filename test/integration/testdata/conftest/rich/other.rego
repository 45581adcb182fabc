package teams.network

warn contains sprintf("%d keys named type", [count([1 | walk(input, [path, _]); path[count(path) - 1] == "type"])])

deny_quiet contains "never" if input.errored
