// Package aep tests the Agent Execution Protocol on the real binary.
package aep
