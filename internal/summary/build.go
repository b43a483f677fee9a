package summary

import (
	"crypto/rand"
	"fmt"
	"os"
	"runtime/debug"
)

// version rises when a summary of the same part would differ. The build's revision tells that too, where there is one.
const version = 2

// Build stands for the code that makes summaries. It belongs in the key of each part.
func Build() string {
	settings := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			settings[setting.Key] = setting.Value
		}
	}
	if revision := settings["vcs.revision"]; revision != "" && settings["vcs.modified"] == "false" {
		return fmt.Sprint(version, " ", revision)
	}
	// No revision names this code, so the program's file has to.
	program, _ := os.Executable()
	info, err := os.Stat(program)
	if err != nil {
		return rand.Text()
	}
	return fmt.Sprint(version, " ", info.Size(), " ", info.ModTime().UnixNano())
}
