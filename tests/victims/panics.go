// The ways in which Go programs die. usage: panics nil|index|explicit
package main

import "os"

type ledger struct{ entries []int }

//go:noinline
func (l *ledger) entry(number int) int { return l.entries[number] }

//go:noinline
func settle(kind string) int {
	switch kind {
	case "nil":
		return (*ledger)(nil).entry(0)
	case "index":
		return (&ledger{}).entry(len(kind))
	}
	panic("books do not balance")
}

func main() { os.Exit(settle(os.Args[1])) }
