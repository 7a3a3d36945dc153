;; Debian's Emacs loads this at its start. The file outlasts a removal of the package.
(require 'storhfs nil t)
