// Package agentenv tests what agents run with, through the built binary: accounts, logins and MCP tools.
package agentenv
