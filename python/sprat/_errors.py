"""The package's exceptions."""


class Error(Exception):
    """The base of SPRAT's own exceptions."""


class CompileError(Error):
    """A source did not compile, or there is no compiler. The text is the compiler's."""


class CompileWarning(UserWarning):
    """The compiler's warnings about a source that it did compile."""


class LoadError(Error):
    """A file is not a library that this version can open."""


class CallError(Error, ValueError):
    """A wrong shape, written arguments that overlap, a freed stream, or a finding of --check."""


class SettingError(Error, ValueError):
    """A wrong policy, objective, SPRAT_ variable or profile."""


class OutOfMemoryError(Error, MemoryError):
    """No processor has room for a stream."""


class DeviceError(Error, RuntimeError):
    """A GPU is absent or has failed."""


class VariantError(Error, RuntimeError):
    """A variant returned something other than 0, or threw."""


class InternalError(Error, RuntimeError):
    """A fault in SPRAT itself."""
