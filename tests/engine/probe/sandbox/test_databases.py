"""Shelves and SQLite databases are written once, and are the real files again after a rewind."""

import sqlite3
import subprocess
import sys

import pytest
from support import GAME_PYTHON
from timed_games import each_kind, each_path, walker


@each_kind
@each_path
@pytest.mark.parametrize("stays_open", [False, True])
@pytest.mark.parametrize("module", ["dumb", "ndbm", "gnu"])
def test_a_shelf_is_written_once(start, kind, path, stays_open, module):
    python = sys.executable if kind == "native" else GAME_PYTHON
    if subprocess.run([python, "-c", f"import dbm.{module}"], capture_output=True).returncode:
        pytest.skip(f"the game's Python has no dbm.{module}")
    header = f"import shelve, dbm.{module}\ndef opened(): return shelve.Shelf(dbm.{module}.open('save', 'c'))"
    spend = "shelf['gold'] = gold = shelf.get('gold', 100) - 10; x += gold"
    each_frame = f"if n % 10 == 0:\n    with opened() as shelf: {spend}"
    if stays_open:
        header += "\nshelf = opened()"
        each_frame = f"if n % 10 == 0: {spend}"
    rig = start(walker(kind, each_frame, header), sets=[f"com_rewind {path}"])
    rig.ok("step 35; watch n; step 10; verify")
    rig.session.close()
    read_gold = f"import shelve, dbm.{module}; print(shelve.Shelf(dbm.{module}.open('save', 'r'))['gold'])"
    assert subprocess.check_output([python, "-c", read_gold], text=True) == "60\n"


@each_kind
@pytest.mark.parametrize("mode", ["delete", "wal"])
@pytest.mark.parametrize("commits", ["n % 1 == 0", "n % 7 == 0"])
def test_a_database_that_stays_open_is_the_real_one_again_after_a_rewind(start, kind, mode, commits):
    header = f"""
        import sqlite3
        db = sqlite3.connect('scores.db')
        db.row_factory = sqlite3.Row
        db.execute('pragma journal_mode = {mode}')
        db.create_function('twice', 1, lambda n: 2 * n)
        db.execute('create temp table bonus (points)'); db.execute('insert into bonus values (1000)'); db.commit()
        db.execute('create table scores (n)')
        cursor = db.cursor()
        """
    each_frame = f"""
        cursor.execute('insert into scores select twice(?) + ? * points from bonus', [n, held])
        if {commits}: db.commit()
        x += db.execute('select count(*) as count from scores').fetchone()['count']
        """

    def scores(sql="select n from scores"):
        db = sqlite3.connect("scores.db")
        with db:
            found = [n for (n,) in db.execute(sql)]
        db.close()
        return found

    rig = start(walker(kind, each_frame, header))
    rig.ok("step 17; back 5; step 9")
    assert scores() == list(range(2, 44, 2))
    rig.ok("seek 12; key right down; step 2")
    scores("insert into scores values (-1)")
    assert scores() == [*range(2, 26, 2), 1026, 1028, -1]
