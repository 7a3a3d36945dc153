;;; storhfs.el --- Exact merges for records in a storhfs mount  -*- lexical-binding: t -*-

;;; Commentary:

;; Tells storhfs which text a record's buffer was loaded with, so that its saves
;; are merged exactly, and shows why a save was refused.

;;; Code:

(require 'seq)

(defvar-local storhfs--control nil
  "The mount's .storhfs directory, if this buffer visits a record.")
(defvar-local storhfs--loaded nil
  "The bytes that this buffer last read or saved.")
(put 'storhfs--control 'permanent-local t)
(put 'storhfs--loaded 'permanent-local t)

(defun storhfs--lines (file)
  "Return the lines of FILE, or nil if it cannot be read."
  (with-temp-buffer
    (let ((coding-system-for-read 'utf-8-unix))
      (ignore-errors (insert-file-contents file)))
    (split-string (buffer-string) "\n" t)))

(defun storhfs--control-directory (file)
  "Return the .storhfs directory of the mount that has FILE, or nil.
The kernel's table decides, since anyone can make a directory of that name."
  (let (found)
    (dolist (line (storhfs--lines "/proc/self/mountinfo") found)
      (let* ((fields (split-string line " "))
             (point (replace-regexp-in-string
                     "\\\\[0-7]\\{3\\}" (lambda (code) (string (string-to-number (substring code 1) 8)))
                     (nth 4 fields) t t)))
        (when (string-prefix-p (concat point "/") file)
          (setq found (and (equal (nth 3 fields) "/")
                           (string-match-p " - fuse\\.storhfs " line)
                           (concat point "/.storhfs/"))))))))

(defun storhfs--bytes (coding)
  "Return the whole buffer as CODING writes it."
  (save-restriction
    (widen)
    (encode-coding-string (buffer-string) coding)))

(defun storhfs--attach ()
  "Find out whether this buffer visits a record."
  (let ((file (and buffer-file-name (not (file-remote-p buffer-file-name)) (file-truename buffer-file-name))))
    (setq storhfs--loaded nil
          storhfs--control (and file
                                (string-match-p "/[[:xdigit:]]\\{8\\}-[-[:xdigit:]]\\{27\\}\\.\\(jsonc\\|txt\\)\\'" file)
                                (storhfs--control-directory file))))
  ;; storhfs keeps the old version itself, and a backup would read the record again.
  (when storhfs--control
    (setq-local backup-inhibited t)))

(defun storhfs--note-load ()
  "Remember the text that was just read."
  (storhfs--attach)
  (when (and storhfs--control (not (buffer-modified-p)) (> (buffer-size) 0))
    (setq storhfs--loaded (storhfs--bytes buffer-file-coding-system))))

(defun storhfs--tell (bytes)
  "Tell storhfs that the next save of this record is based on BYTES."
  (let ((name (file-name-nondirectory (file-truename buffer-file-name)))
        (loaded (concat storhfs--control "loaded"))
        (coding-system-for-write 'no-conversion)
        (create-lockfiles nil)
        last-coding-system-used)
    (with-temp-buffer
      (set-buffer-multibyte nil)
      (insert name "\n" (or bytes ""))
      (ignore-errors (write-region nil nil loaded nil 'quiet)))))

(defun storhfs--errors ()
  "Return what the mount has to say of this record."
  (let ((id (regexp-quote (file-name-base (file-truename buffer-file-name))))
        last-coding-system-used)
    (seq-filter (lambda (line) (string-match-p id line))
                (storhfs--lines (concat storhfs--control "errors")))))

(defun storhfs--save (save &rest arguments)
  "Call SAVE with ARGUMENTS, and give the reason if storhfs refuses."
  (if (not storhfs--control)
      (apply save arguments)
    (let ((earlier (storhfs--errors)))
      (storhfs--tell storhfs--loaded)
      (unwind-protect
          (condition-case failure
              (prog1 (apply save arguments)
                (setq storhfs--loaded (storhfs--bytes last-coding-system-used)))
            (file-error
             (let ((reason (car (last (seq-difference (storhfs--errors) earlier)))))
               (if reason
                   (user-error "Not saved: %s" (substring reason (1+ (string-match " " reason))))
                 (signal (car failure) (cdr failure))))))
        (storhfs--tell nil)))))

(defun storhfs--compare (compare &rest arguments)
  "Call COMPARE with ARGUMENTS, unless it would read a record again."
  (unless storhfs--control
    (apply compare arguments)))

(add-hook 'find-file-hook #'storhfs--note-load)
(add-hook 'after-revert-hook #'storhfs--note-load)
(add-hook 'after-set-visited-file-name-hook #'storhfs--attach)
(advice-add 'basic-save-buffer-1 :around #'storhfs--save)
(advice-add 'userlock--check-content-unchanged :around #'storhfs--compare)

(provide 'storhfs)

;;; storhfs.el ends here
