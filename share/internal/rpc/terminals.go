package rpc

import "github.com/tailgate-dev/tailgate/internal/wire"

func startShell(c call, p wire.ShellParams) (any, error) { return c.terminals.Shell(c.caller, p) }

func signIn(c call, p wire.SignInParams) (any, error) { return c.terminals.SignIn(c.caller, p) }
