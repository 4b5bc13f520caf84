"""Closes a folder to other users. Windows ignores modes, and has access control lists in their place."""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import ctypes
from ctypes import wintypes

from . import kernel

_THIS_PROCESS = wintypes.HANDLE(-1)
_TOKEN_QUERY = 0x8
_TOKEN_USER = 1
_SDDL_REVISION = 1
_PROTECTED_DACL = 0x8000_0004

_advapi32 = ctypes.WinDLL("advapi32", use_last_error=True)
_local_free = ctypes.WinDLL("kernel32").LocalFree


def _check(has_worked: int, path: str | None = None) -> None:
    if not has_worked:
        raise kernel.error_for(ctypes.get_last_error(), path)


def restrict_to_user(folder: str) -> None:
    """Let only this user, the administrators and the system use FOLDER and what is put in it from now on."""
    rules = "D:P" + "".join(f"(A;OICI;FA;;;{who})" for who in (_user_id(), "BA", "SY"))
    descriptor = ctypes.c_void_p()
    convert = _advapi32.ConvertStringSecurityDescriptorToSecurityDescriptorW
    _check(convert(rules, _SDDL_REVISION, ctypes.byref(descriptor), None))
    try:
        _check(_advapi32.SetFileSecurityW(folder, wintypes.DWORD(_PROTECTED_DACL), descriptor), folder)
    finally:
        _local_free(descriptor)


def _user_id() -> str:
    """Return the security identifier of this process's user, as text."""
    token = wintypes.HANDLE()
    _check(_advapi32.OpenProcessToken(_THIS_PROCESS, _TOKEN_QUERY, ctypes.byref(token)))
    user = (ctypes.c_void_p * 32)()  # a TOKEN_USER, which begins with a pointer to the identifier that follows it
    size = wintypes.DWORD()
    try:
        _check(_advapi32.GetTokenInformation(token, _TOKEN_USER, user, ctypes.sizeof(user), ctypes.byref(size)))
    finally:
        kernel.close(token.value or 0)
    text = ctypes.c_wchar_p()
    _check(_advapi32.ConvertSidToStringSidW(ctypes.c_void_p(user[0]), ctypes.byref(text)))
    try:
        return text.value or ""
    finally:
        _local_free(text)
