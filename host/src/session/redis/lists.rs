//! Describing and listing threads.

use futures::future::try_join_all;
use helix_exchange::Failure;
use redis::Cmd;

use super::keys::{ALL_THREADS, Slot};
use super::link::Link;
use crate::session::store::{ThreadInfo, ThreadKey, ThreadPage, ThreadQuery, time};

pub async fn describe(link: &Link, thread: String) -> Result<Option<ThreadInfo>, Failure> {
    type Field<T = String> = Option<T>;
    let fields = Cmd::hmget(thread, &["owner", "id", "title", "agent", "archived", "created", "updated"]);
    let (owner, id, title, agent, archived, created, updated): (
        Field,
        Field,
        _,
        Field,
        Field<bool>,
        Field<_>,
        Field<_>,
    ) = link.query(&fields).await?;
    Ok(owner.zip(id).zip(created.zip(updated)).map(|((owner, id), (created, updated))| ThreadInfo {
        key: ThreadKey { owner, id },
        title,
        agent: agent.unwrap_or_default(),
        archived: archived.unwrap_or_default(),
        created: time(created),
        updated: time(updated),
    }))
}

pub async fn of_owner(link: &Link, owner: &str, query: &ThreadQuery) -> Result<ThreadPage, Failure> {
    let (list, size) = (Slot::of_owner(owner).key("threads"), query.page_size() + 1);
    let (mut position, mut passed) = (query.position()?, 0);
    let mut threads = Vec::new();
    while threads.len() < size {
        let range = Cmd::zrevrangebyscore_limit_withscores(&list, position.0, "-inf", passed, size as isize);
        let listed: Vec<(String, f64)> = link.query(&range).await?;
        let read = listed.len();
        // Threads that changed in the same millisecond as the last one seen come again.
        let unseen: Vec<_> = listed.into_iter().map(|(id, at)| (at as i64, id)).filter(|at| *at < position).collect();
        let described = unseen.iter().map(|(_, id)| {
            describe(link, Slot::of_thread(&ThreadKey { owner: owner.to_owned(), id: id.clone() }).key("thread"))
        });
        let found = try_join_all(described).await?.into_iter().zip(&unseen);
        threads.extend(
            found
                .filter_map(|(info, (updated, _))| Some(ThreadInfo { updated: time(*updated), ..info? }))
                .filter(|info| query.include_archived || !info.archived)
                .filter(|info| query.agent.as_ref().is_none_or(|agent| *agent == info.agent)),
        );
        if read < size {
            break;
        }
        let reached = unseen.into_iter().next_back().unwrap_or_else(|| position.clone());
        passed = if reached.0 == position.0 { passed + read as isize } else { 0 };
        position = reached;
    }
    Ok(query.page(threads))
}

pub async fn all(link: &Link, cursor: Option<&str>) -> Result<ThreadPage, Failure> {
    let (keys, next) = link.scan(ALL_THREADS, cursor).await?;
    let described = try_join_all(keys.into_iter().map(|key| describe(link, key))).await?;
    Ok(ThreadPage { threads: described.into_iter().flatten().collect(), next })
}
