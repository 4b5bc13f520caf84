"""The subsystems that serve a game: files, decls, language, configs, binds, sound and the rest."""
