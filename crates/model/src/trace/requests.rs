//! The open requests of one process.

use foldhash::HashMap;

use super::RequestId;

const PLACES: usize = 16;

/// A map that is quickest where few requests are open and their ids count up, as they mostly do.
pub struct Requests<T> {
    /// By the last bits of their ids.
    placed: [Option<(RequestId, T)>; PLACES],
    /// Those whose place a later one has taken.
    others: HashMap<RequestId, T>,
}

impl<T> Default for Requests<T> {
    fn default() -> Self {
        Self {
            placed: [const { None }; PLACES],
            others: HashMap::default(),
        }
    }
}

impl<T> Requests<T> {
    /// Returns what the id had before.
    #[inline(always)]
    pub fn insert(&mut self, id: RequestId, value: T) -> Option<T> {
        let earlier = self.remove(id);
        let place = &mut self.placed[id as usize % PLACES];
        if place.is_some() {
            std::hint::cold_path();
            self.others.extend(place.take());
        }
        *place = Some((id, value));
        earlier
    }

    #[inline(always)]
    pub fn remove(&mut self, id: RequestId) -> Option<T> {
        match self.placed[id as usize % PLACES].take_if(|placed| placed.0 == id) {
            Some((_, value)) => Some(value),
            None if self.others.is_empty() => None,
            None => self.others.remove(&id),
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = RequestId> {
        let placed = self.placed.iter().flatten().map(|placed| placed.0);
        placed.chain(self.others.keys().copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_that_share_a_place_stay_apart() {
        let mut open = Requests::default();
        let [first, second] = [3, 3 + PLACES as RequestId];
        assert_eq!([first, second].map(|id| open.insert(id, id)), [None; 2]);
        assert_eq!(open.remove(first), Some(first));
        assert_eq!(open.insert(second, 0), Some(second));
        assert_eq!(Vec::from_iter(open.ids()), [second]);
        assert_eq!([(); 2].map(|()| open.remove(second)), [Some(0), None]);
    }
}
