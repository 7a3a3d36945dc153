#include "tests/support/terminal.h"

#include <fmt/format.h>

#include "tests/support/process.h"

namespace storhfs::test {

std::string in_terminal(const std::string& command, const std::string& typist, const std::string& idle_key) {
  return fmt::format(R"(: > $WORK/screen; rm -f $WORK/closed
    shows() {{
      until [[ -e $WORK/closed ]] || grep -qaE "$1" $WORK/screen; do
        (printf %s {}) || true  # The terminal may have just closed.
        sleep 0.01
      done
      grep -qaE "$1" $WORK/screen || {{ echo "the screen never showed: $1" >&2; exit 1; }}
    }}
    {{ {}
    }} | (trap ': > $WORK/closed' EXIT; TERM=xterm SHELL=/bin/sh script -qfec {} $WORK/screen))",
                     word(idle_key), typist, word("stty cols 250 rows 40; " + command));
}

}  // namespace storhfs::test
