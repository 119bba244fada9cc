// The part of service.go that C calls. A file that exports to C may define nothing in C.
package main

import "C"

//export visitRow
func visitRow() { release() }
