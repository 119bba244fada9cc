// A Go service that panics or meets a fatal error. usage: GOTRACEBACK=crash service SCENARIO
package main

/*
#include "rows.c"
void visitRow(void);
*/
import "C"

import (
	"fmt"
	"os"
	"runtime/debug"
	"sync"
)

type ledger struct{ entries []int }

var (
	missing *ledger
	lock    sync.Mutex
	sink    int
)

// It is small enough to be inlined.
func (l *ledger) entry(index int) int { return l.entries[index] }

//go:noinline
func settle() { sink = missing.entry(0) }

//go:noinline
func audit() { sink = (&ledger{make([]int, 2)}).entry(sink + 5) }

//go:noinline
func giveUp() { panic(fmt.Errorf("over quota by %d", sink+42)) }

//go:noinline
func giveCode() { panic(int16(sink - 1000)) }

//go:noinline
func release() { lock.Unlock(); sink++ }

//go:noinline
func descend() { descend(); sink++ }

//go:noinline
func reserve() { sink = len(make([]byte, sink+1<<47)) }

//go:noinline
func readRow() { sink = int(C.read_row(nil)) }

//go:noinline
func rejectRow() { C.reject_row(); sink++ }

//go:noinline
func visitRows() { C.for_each_row((*[0]byte)(C.visitRow)); sink++ }

//go:noinline
func dispatch(work func()) { work(); sink = 0 }

func main() {
	debug.SetMaxStack(4 << 20)
	works := map[string]func(){"settle": settle, "audit": audit, "giveUp": giveUp, "giveCode": giveCode,
		"release": release, "descend": descend, "reserve": reserve, "readRow": readRow, "rejectRow": rejectRow,
		"visitRows": visitRows}
	done := make(chan bool)
	go func() { dispatch(works[os.Args[1]]); done <- true }()
	<-done
}
