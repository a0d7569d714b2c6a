"""A few model-written sentences in several languages, line for line."""

ENGLISH = [
    "The door is open.",
    "My sister works in a small bakery near the station.",
    "We will not travel to the mountains this winter.",
    "The children were playing in the garden when it started to rain.",
    "Please send me the report before the meeting tomorrow.",
    "He has lost the keys to his new apartment again.",
]
GERMAN = [
    "Die Tür ist geöffnet.",
    "Meine Schwester arbeitet in einer kleinen Bäckerei in der Nähe des Bahnhofs.",
    "Wir werden diesen Winter nicht in die Berge fahren.",
    "Die Kinder spielten im Garten, als es zu regnen begann.",
    "Bitte schicken Sie mir den Bericht vor der morgigen Sitzung.",
    "Er hat schon wieder die Schlüssel zu seiner neuen Wohnung verloren.",
]
FRENCH = [
    "La porte est ouverte.",
    "Ma sœur travaille dans une petite boulangerie près de la gare.",
    "Nous n'irons pas à la montagne cet hiver.",
    "Les enfants jouaient dans le jardin quand il a commencé à pleuvoir.",
    "Merci de m'envoyer le rapport avant la réunion de demain.",
    "Il a encore perdu les clés de son nouvel appartement.",
]
# Without spaces between their words.
UNSPACED = {
    "ja": ["私の姉は駅の近くの小さなパン屋で働いています。", "今年の冬は山に行きません。"],
    "th": ["พี่สาวของฉันทำงานที่ร้านขนมปังใกล้สถานีรถไฟ", "ปีนี้เราจะไม่ไปเที่ยวภูเขาในฤดูหนาว"],
    "km": ["បងស្រីរបស់ខ្ញុំធ្វើការនៅហាងនំប៉័ងជិតស្ថានីយ", "ឆ្នាំនេះយើងមិនទៅលេងភ្នំទេ"],
    "lo": ["ເອື້ອຍຂອງຂ້ອຍເຮັດວຽກຢູ່ຮ້ານເຂົ້າຈີ່", "ປີນີ້ພວກເຮົາຈະບໍ່ໄປທ່ຽວພູເຂົາ"],
    "my": ["ကျွန်တော့်အစ်မကဘူတာရုံအနီးမှာအလုပ်လုပ်ပါတယ်", "ဒီနှစ်ကျွန်တော်တို့တောင်ပေါ်ကိုမသွားဘူး"],
}
