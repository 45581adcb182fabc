package main

test_holds if count(deny_excused) == 1

test_breaks if count(deny_excused) == 2

todo_test_later if true
