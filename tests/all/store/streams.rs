//! Files going in and out in chunks.

use futures_util::{TryStreamExt, stream};
use serde_json::json;
use workboard::auth::Scope;
use workboard::board;
use workboard::model::{Card, HOUR, MAX_FILE_BYTES, Result, Upload};

use crate::support::agent::assert_holds;
use crate::support::scene::Scene;

fn receive(scene: &Scene, pieces: &[Result<&[u8], &str>]) -> Result<Upload> {
    let pieces = stream::iter(pieces.iter().copied());
    scene.block_on(scene.store.receive_file(&scene.grant, "../trace.txt", None, pieces))
}

fn attach(scene: &Scene, upload: &Upload) -> Result<Card> {
    let (card, upload) = (scene.call(board::create, json!({ "title": "Crash" }))?, upload.clone());
    scene.write(move |tx| board::attach(tx, &card.id, &[upload]))
}

fn read(scene: &Scene, upload: &Upload) -> Result<Vec<u8>> {
    scene.block_on(scene.store.read_file(&scene.grant, &upload.id)?.1.try_concat())
}

fn chunks(scene: &Scene) -> u32 {
    let database = rusqlite::Connection::open(scene.store.path()).unwrap();
    database
        .query_row("SELECT count(*) FROM file_chunks", [], |row| row.get(0))
        .unwrap()
}

#[test]
fn a_file_comes_back_as_it_went_in_whatever_its_pieces() {
    let scene = Scene::default();
    for (size, piece) in [
        (1, 1),
        (256 << 10, 1000),
        ((256 << 10) + 1, 1 << 20),
        (MAX_FILE_BYTES, 700_001),
    ] {
        let mut bytes = vec![0; size];
        fastrand::Rng::with_seed(7).fill(&mut bytes);
        let upload = receive(&scene, &bytes.chunks(piece).map(Ok).collect::<Vec<_>>()).unwrap();
        assert_eq!((upload.name.as_str(), upload.byte_size), ("trace.txt", size));
        attach(&scene, &upload).unwrap();
        assert!(read(&scene, &upload).unwrap() == bytes);
        // RPC and MCP read this way.
        assert_eq!(scene.read(|tx| tx.attachment(&upload.id)).is_ok(), size <= 256 << 10);
    }
}

#[test]
fn a_file_is_read_only_by_those_who_reach_its_card_and_goes_on_one_card() {
    let scene = Scene::default();
    assert!(receive(&scene.as_client(Scope::Read), &[Ok(b"text")]).is_err());
    let upload = receive(&scene, &[Ok(b"text")]).unwrap();
    assert!(read(&scene, &upload).is_err());
    attach(&scene, &upload).unwrap();
    assert_holds(attach(&scene, &upload).unwrap_err(), "no longer waiting");
    assert_holds(read(&scene.in_channel_of("other"), &upload).unwrap_err(), "not found");
}

#[test]
fn a_broken_download_leaves_nothing_and_one_that_nobody_used_goes_after_a_day() {
    let scene = Scene::default();
    let broken = receive(&scene, &[Ok(&vec![0; 1 << 20]), Err("the line dropped")]);
    assert_holds(broken.unwrap_err(), "trace.txt was not taken: the line dropped.");
    assert_eq!(chunks(&scene), 0);

    let [used, unused] = [(); 2].map(|()| receive(&scene, &[Ok(b"text")]).unwrap());
    attach(&scene, &used).unwrap();
    scene.advance(25 * HOUR);
    receive(&scene, &[Ok(b"newer")]).unwrap();
    assert_eq!((chunks(&scene), read(&scene, &used).unwrap()), (2, b"text".to_vec()));
    assert!(attach(&scene, &unused).is_err());
}
