package plangate.lib_test

import data.plangate.lib

test_a_backtick_cannot_end_a_code_span if {
	lib.code("a`b") == "`a\\u0060b`"
}
