"""With no model, words find a memory in either language, and no punctuation is special."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown.search import terms

WAREHOUSE = "下周三在杭州仓库盘点库存"
BACKUP = "把NAS备份放到D盘，猫叫团子"
BUILD = "Don't build C# with --no-cache on v2.1"
CAFE = "We were running past Zoë's café 🎉"


@pytest.fixture
def find(memories):
    for text in (WAREHOUSE, BACKUP, BUILD, CAFE, "C is fine on v2.2", "有时候我在家"):
        memories.add(text)
    return lambda query: [hit.memory.text for hit in memories.search(query)]


@pytest.mark.parametrize(
    ("queries", "expected"),
    [
        (["杭州仓库", "什么时候盘点？"], WAREHOUSE),
        (["备份", "nas", "ＮＡＳ", "D盘", "猫"], BACKUP),
        (["C#", "--no-cache", "don't", "don’t", "v2.1"], BUILD),
        (["runs", "cafe", "zoe", "🎉"], CAFE),
    ],
)
def test_a_word_finds_its_memory_first(find, queries, expected):
    assert {query: find(query)[:1] for query in queries} == {query: [expected] for query in queries}


@pytest.mark.parametrize(
    ("query", "text", "other"),
    [
        ("lease timer", "Call renewLeaseTimer first", "Call releaseAll first"),
        ("BrambletonClient", "Brambleton pays monthly", "Heron pays monthly"),
        ("Марина", "Встреча с Мариной", "Встреча с Ольгой"),
        ("दिल", "दिल की बात", "दाल की बात"),
    ],
)
def test_a_word_is_found_inflected_or_inside_a_name(memories, query, text, other):
    for each in (text, other):
        memories.add(each)
    assert [hit.memory.text for hit in memories.search(query)] == [text]


def test_a_query_that_shares_no_word_finds_nothing(find):
    for query in ('"', "AND (", "*", "zebra", "什么时候休假", "0000-00-00", "9999年", "999 years ago"):
        assert find(query) == [], query


@pytest.mark.parametrize(
    ("topic", "text", "covered"),
    [
        ("the locker codes", "My locker's code is new", True),
        ("locker code", "My locker is red", False),
        ("art", "We start today", False),
        ("杭州仓库", WAREHOUSE, True),
        ("杭州库存", WAREHOUSE, False),
        ("nas 备份", BACKUP, True),
        ("the who", "I saw The  Who live", True),
        ("the who", "who has the key", False),
        ("Plan A", "Plan B is to wait", False),
        ("Will Smith", "Jane Smith", False),
        ("no sugar", "I take sugar", False),
        ("The C# build", BUILD, True),
        ("我的储物柜号码", "储物柜的号码是771", True),
        ("目的", "这个项目", False),
        (" ", "anything", False),
        ("दिल", "मुझे दाल पसंद है", False),
        ("दिल", "दिलों की बात", True),
        ("Марина", "Встреча с Мариной в пятницу", True),
        ("Иван", "Позвонить Ивану", True),
        ("Марина", "Купить маринад", False),
        ("Γιάννης", "Το σπίτι του Γιάννη", True),
        ("أحمد", "الهدية لأحمد", True),
        ("كتاب", "القلم والكِتاب", True),
        ("ירושלים", "אני גר בירושלים", True),
        ("কলকাতা", "আমি কলকাতায় থাকি", True),
        ("Warszawa", "Mieszkam w Warszawie od września", True),
        ("Ankara", "Ofis Ankara'da", True),
        ("Сергей", "Встреча с Сергеем", True),
        ("Олена", "Зустріч з Оленою", True),
        ("столб", "Купить стол", False),
        ("Νίκος", "Ραντεβού με τον Νίκο", True),
        ("Kraków", "Mieszkam teraz w Krakowie", True),
        ("Rechnung", "Die Rechnungen sind offen", True),
        ("Brambleton", "Deploy to brambleton2", True),
        ("Hund", "Ich übe mit den Hunden", True),
        ("baca", "Saya suka membaca buku", True),
        ("beli", "Saya membeli buku", True),
        ("tulis", "Dia menulis laporan", True),
        ("kirim", "Budi mengirimkan paket besok", True),
        ("soma", "Mtoto anasoma kitabu", True),
        ("kitabu", "Ninapenda vitabu vya historia", True),
        ("mwalimu", "Walimu wanakuja kesho", True),
        ("المدرسة", "ذهبت للمدرسة", True),
        ("הבית", "אני עובד בבית", True),
        ("Marek", "Spotkanie z Markiem", True),
        ("Mark", "Spotkanie z Markiem", True),
        ("Agnieszka", "Kupić prezent Agnieszce", True),
        ("Helsinki", "Toimisto on Helsingissä", True),
        ("Turku", "Asun nyt Turussa", True),
        ("Pekka", "Soita Pekalle huomenna", True),
        ("Warszawa", "Mieszkam w Warszawie", True),
        ("Luke", "Lucy prefers tea", False),
        ("Paul", "Paula prefers tea", False),
        ("Maria", "Mario prefers tea", False),
        ("Mark", "Run benchmarks nightly", False),
        ("Mark", "Visit Night Market", False),
        ("Zoë", "We met zoe today", True),
        ("Mark", "The market is by the café", False),
        ("Mark", "Market research starts Monday", False),
        ("Don", "I don't mind", False),
        ("7001", "Port 70012", False),
        ("Brambleton", "Use BrambletonClient for it", True),
        ("LeaseTimer", "Call renewLeaseTimer first", True),
        ("http client", "HTTPClient is shared", True),
        ("BrambletonClient", "The client lives in Brambleton", False),
    ],
)
def test_a_topic_covers_only_text_with_all_its_words(topic, text, covered):
    assert terms.covers(topic)(text) is covered


@given(st.text("aB1_.'+# -\n") | st.text(st.characters(codec="ascii")))
def test_plain_english_has_the_same_words_by_itself_as_beside_chinese(text):
    assert terms.words(f"猫 {text}") == ["猫", *terms.words(text)]
