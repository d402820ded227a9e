// Package editors tests the ACP endpoint and `tailgate acp`, with the Go and TypeScript SDKs as clients.
package editors
