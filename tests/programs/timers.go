// Waits in each of Go's ways for as many milliseconds as its argument says, and prints whether each took that long.
package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"time"
)

func main() {
	length, _ := time.ParseDuration(os.Args[1] + "ms")
	timed := func(name string, wait func()) {
		began := time.Now()
		wait()
		late := time.Since(began) - length
		fmt.Println(name, late >= 0 && late < 10*time.Minute)
	}
	timed("sleep", func() { time.Sleep(length) })
	timed("ticker", func() {
		ticker := time.NewTicker(length / 2)
		defer ticker.Stop()
		<-ticker.C
		<-ticker.C
	})
	timed("context", func() {
		waiting, cancel := context.WithTimeout(context.Background(), length)
		defer cancel()
		<-waiting.Done()
	})
	timed("socket", func() {
		server, _ := net.Listen("tcp", "127.0.0.1:0")
		client, _ := net.Dial("tcp", server.Addr().String())
		served, _ := server.Accept()
		defer served.Close()
		client.SetReadDeadline(time.Now().Add(length))
		client.Read(make([]byte, 1))
	})
}
