#!/bin/sh
# Usage: precompile-header.sh COMPILER FLAG...
# Leaves bits/stdc++.h.gch in the current directory. Only that file is there, so an #include that cannot use it
# falls through to the real header.
set -eu
header=$(echo '#include <bits/stdc++.h>' | "$@" -x c++ -M - | tr ' ' '\n' | grep '/bits/stdc++\.h$')
mkdir bits
"$@" -x c++-header "$header" -o bits/stdc++.h.gch
