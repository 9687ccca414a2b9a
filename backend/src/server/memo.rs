//! A cache of what is costly to make. Requests that miss at the same time share one making.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared, WeakShared};
use trail::recent::Recent;

use super::Problem;

type Making<V> = BoxFuture<'static, Result<Arc<V>, Problem>>;

pub struct Memo<V> {
    made: Arc<Recent<String, V>>,
    /// Weak, so that a making is given up when the last request for it leaves.
    making: Mutex<HashMap<String, WeakShared<Making<V>>>>,
}

impl<V: Send + Sync + 'static> Memo<V> {
    pub fn new(capacity: usize) -> Self {
        Memo { made: Arc::new(Recent::new(capacity)), making: Mutex::default() }
    }

    pub fn put(&self, key: &str, value: V, weight: usize) {
        self.made.put(key.into(), Arc::new(value), weight);
    }

    /// `make` gives a value and its weight.
    pub async fn get_or_make(
        &self,
        key: &str,
        make: impl Future<Output = Result<(V, usize), Problem>> + Send + 'static,
    ) -> Result<Arc<V>, Problem> {
        match self.made.get(key) {
            Some(value) => Ok(value),
            None => self.join(key, make).await,
        }
    }

    fn join(
        &self,
        key: &str,
        make: impl Future<Output = Result<(V, usize), Problem>> + Send + 'static,
    ) -> Shared<Making<V>> {
        let mut making = self.making.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(shared) = making.get(key).and_then(WeakShared::upgrade) {
            return shared;
        }
        let (made, own_key) = (self.made.clone(), key.to_owned());
        let make_and_keep = async move {
            let (value, weight) = make.await?;
            let value = Arc::new(value);
            made.put(own_key, value.clone(), weight);
            Ok(value)
        };
        let shared = make_and_keep.boxed().shared();
        making.retain(|_, other| other.upgrade().is_some());
        making.extend(shared.downgrade().map(|weak| (key.to_owned(), weak)));
        shared
    }
}
