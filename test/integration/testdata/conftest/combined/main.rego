package main

warn contains sprintf("%s has %d changes", [file.path, count(file.contents.resource_changes)]) if some file in input
