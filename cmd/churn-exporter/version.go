package main

import "runtime/debug"

const unversioned = "dev"

// version is set at link time, or else by main from what the Go toolchain recorded.
var version = unversioned

// recordedVersion is the module's version, which for a clone names its tag or its commit.
func recordedVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return unversioned
}

func revision() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return setting.Value
			}
		}
	}
	return "unknown"
}
